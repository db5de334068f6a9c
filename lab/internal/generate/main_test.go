package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/lab/internal/httpapi"
)

func TestTheGeneratedFilesAreUpToDate(t *testing.T) {
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		got, err := os.ReadFile(filepath.Join(root, name))
		if err != nil || strings.ReplaceAll(string(got), "\r", "") != want {
			t.Errorf("%s is out of date; run go generate ./...", name)
		}
	}
}

func TestASignatureThatDoesNotFitItsVerbIsRefused(t *testing.T) {
	var verb httpapi.Verb
	for _, v := range httpapi.Verbs() {
		if v.ID == "evictMember" {
			verb = v
		}
	}
	for _, c := range []struct{ signature, returns, want string }{
		{"evict(group, {membre})", "", "membre is not in the path"},
		{"evict(member, group)", "", "group is out of place"},
		{"evict(group)", "membres", "no field membres"},
	} {
		verb.Returns = c.returns
		if _, err := parseMethod(&source{}, verb, c.signature); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %v; want %q", c.signature, err, c.want)
		}
	}
}
