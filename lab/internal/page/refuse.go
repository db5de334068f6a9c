package page

import (
	"crypto/sha256"
	"encoding/base64"
	"html/template"
	"net/http"

	"github.com/minikafka/minikafka/lab/internal/httpapi"
)

// Refuse tells a person why an address gives no page. The style is inline, as a browser that is not signed in could not
// load it.
func Refuse(w http.ResponseWriter, _ *http.Request, why error) {
	style, _ := files.ReadFile("assets/page.css") // It is embedded.
	hash := sha256.Sum256(style)
	status := httpapi.StatusOf(why)
	w.Header().Set("Content-Security-Policy", "default-src 'none'; base-uri 'none'; frame-ancestors 'none'; "+
		"style-src 'sha256-"+base64.StdEncoding.EncodeToString(hash[:])+"'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	// If this fails, the browser has gone.
	_ = template.Must(template.ParseFS(files, "templates/refusal.html")).Execute(w, struct {
		problem
		Style  template.CSS
		SignIn bool
	}{problem{http.StatusText(status), visible(why.Error())}, template.CSS(style), status == http.StatusUnauthorized})
}
