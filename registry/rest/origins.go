package rest

// This file says which web pages may call the registry, and tells their browsers so (CORS). It has no page of its own.

import (
	"net/http"
	"slices"
	"strings"
)

func allows(list []string, name string) bool {
	return name != "" && slices.ContainsFunc(list, func(entry string) bool {
		return entry == "*" || strings.EqualFold(strings.TrimSuffix(entry, "/"), name)
	})
}

// checkPage passes any request that no page has caused.
func (g Guard) checkPage(r *http.Request, method string) error {
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	followsLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	switch {
	case origin == "" && (site == "" || site == "none" || followsLink):
		return nil
	case !allows(g.Origins, origin):
		return forbidden.Errorf("a web page may not call the registry, unless %s lists its site", OriginsKey)
	case !allows(g.Methods, method):
		return forbidden.Errorf("a web page may not use %.20q, unless %s lists it", method, MethodsKey)
	}
	return nil
}

// answerBrowser lets an allowed page read the answer. It returns true if the request only asked what is allowed, and
// has been answered. A browser sends such a request without a login.
func (g Guard) answerBrowser(w http.ResponseWriter, r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if !allows(g.Origins, origin) {
		return false
	}
	w.Header().Set("Access-Control-Allow-Origin", origin)
	w.Header().Set("Vary", "Origin")
	method := r.Header.Get("Access-Control-Request-Method")
	if r.Method != http.MethodOptions || method == "" {
		return false
	}
	if err := g.checkPage(r, method); err != nil {
		writeError(w, err)
		return true
	}
	w.Header().Set("Access-Control-Allow-Methods", method)
	w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.WriteHeader(http.StatusNoContent)
	return true
}
