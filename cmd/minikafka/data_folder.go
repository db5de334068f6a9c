package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/home"
	"github.com/minikafka/minikafka/lab"
)

// dataDirs are the folders that the options name for the data.
func dataDirs(o *lab.Options) []string {
	switch {
	case o.Ephemeral:
		return nil
	case o.Dir != "":
		return []string{o.Dir}
	default:
		return slices.Clone(o.Config.Broker().LogDirs)
	}
}

func holdsFiles(dir string) bool {
	entries, _ := os.ReadDir(dir) // A folder that is not there holds none.
	return len(entries) > 0
}

func isSameFile(a, b string) bool {
	first, _ := os.Stat(a) // SameFile is false if either is missing.
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// ignoreDataInGit passes over a folder that may hold the user's files too: one that was not fresh at the start,
// and does not have the default name.
func ignoreDataInGit(dirs, fresh []string) {
	for _, dir := range dirs {
		isFresh := slices.ContainsFunc(fresh, func(other string) bool { return isSameFile(dir, other) })
		if isFresh || strings.HasPrefix(filepath.Base(dir), "minikafka-data") {
			_ = home.IgnoreInGit(dir) // A full disk is no reason not to serve.
		}
	}
}
