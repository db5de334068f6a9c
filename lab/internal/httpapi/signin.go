package httpapi

import (
	"crypto/subtle"
	"net/http"
)

// SignInParameter is the query parameter of the address that signs a browser in.
const SignInParameter = "token"

// SignIn lets a browser, which cannot send the token, show a key instead: once in the address, and from then on in a
// cookie. It goes in front of Guard, which still refuses what another site has caused.
func SignIn(cookieName, key, token string, next http.Handler) http.Handler {
	isKey := func(given string) bool { return subtle.ConstantTimeCompare([]byte(given), []byte(key)) == 1 }
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && r.URL.Path == "/" && isKey(r.URL.Query().Get(SignInParameter)) {
			http.SetCookie(w, &http.Cookie{
				Name: cookieName, Value: key, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
			})
			w.Header().Set("Cache-Control", "no-store")
			http.Redirect(w, r, "/", http.StatusSeeOther) // Takes the key out of the address bar.
			return
		}
		if cookie, err := r.Cookie(cookieName); err == nil && isKey(cookie.Value) {
			r = r.Clone(r.Context())
			r.Header.Set("Authorization", "Bearer "+token)
		}
		next.ServeHTTP(w, r)
	})
}
