package logging

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// withoutTimes returns the lines that were logged, from their levels on.
func withoutTimes(out *bytes.Buffer) string {
	var lines []string
	for line := range strings.Lines(out.String()) {
		lines = append(lines, line[len("2006-01-02 15:04:05.000 "):])
	}
	return strings.Join(lines, "")
}

func TestALineHoldsLevelNameMessageAndAttributes(t *testing.T) {
	var out bytes.Buffer
	log := New(&out, slog.LevelInfo).With("node", 1).With("logger", "cleaner")
	log.Debug("unseen")
	log.WithGroup("pass").Warn("compacted orders-0", "took", time.Second, "err", errors.New("no space"), "key", "")
	want := `WARN  cleaner: compacted orders-0 node=1 pass.took=1s pass.err="no space" pass.key=""` + "\n"
	if got := withoutTimes(&out); got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestUsersTextCannotForgeALineOrSteerTheTerminal(t *testing.T) {
	var out bytes.Buffer
	New(&out, slog.LevelInfo).Info("group a\nERROR \x1b[2J\u202e 日本 \xff", "client", "b\r\nc\x9b")
	want := `INFO  group a\nERROR \x1b[2J\u202e 日本 \ufffd client="b\r\nc\x9b"` + "\n"
	if got := withoutTimes(&out); got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestLevelsChangeForLoggersThatExistAlready(t *testing.T) {
	var out bytes.Buffer
	root, levels := Control(New(&out, slog.LevelInfo))
	cleaner, groups := root.With("logger", "cleaner").With("node", 1), root.With("logger", "groups")

	levels.Set("cleaner", slog.LevelDebug)
	levels.Set(Root, slog.LevelError)
	cleaner.Debug("seen")
	groups.Warn("unseen")
	if want := map[string]string{Root: "ERROR", "cleaner": "DEBUG", "groups": "ERROR"}; !maps.Equal(levels.All(), want) {
		t.Errorf("the levels are %v, want %v", levels.All(), want)
	}
	levels.Unset("cleaner")
	cleaner.Warn("unseen")
	if got, want := withoutTimes(&out), "DEBUG cleaner: seen node=1\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestEveryLevelReadsBackByName(t *testing.T) {
	for _, name := range levelNames {
		if level, err := ParseLevel(strings.ToLower(name)); err != nil || levelName(level) != name {
			t.Errorf("%s reads back as %s, %v", name, levelName(level), err)
		}
	}
	if _, err := ParseLevel("loud"); err == nil || !strings.Contains(err.Error(), "DEBUG, INFO") {
		t.Errorf("got %v, want the choices", err)
	}
}

func TestTheFileRotatesBySize(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "logs")
	out, err := Output(io.Discard, dir)
	if err != nil {
		t.Fatal(err)
	}
	for range maxFileMiB + 1 {
		if _, err := out.Write(make([]byte, 1<<20)); err != nil {
			t.Fatal(err)
		}
	}
	if err := out.Close(); err != nil {
		t.Fatal(err)
	}
	files, _ := os.ReadDir(dir)
	if info, err := os.Stat(filepath.Join(dir, "server.log")); err != nil || info.Size() != 1<<20 || len(files) != 2 {
		t.Errorf("got %v and %v, want a new server.log beside one old file", files, err)
	}
}

func TestAFolderThatCannotBeWrittenIsNamed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Output(io.Discard, file); err == nil || !strings.Contains(err.Error(), "LOG_DIR="+file) {
		t.Errorf("got %v", err)
	}
}
