//go:build unix

package main

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestAFolderThatWasNamedInLatin1IsNotPassedOver(t *testing.T) {
	s := newSandbox(t)
	old := s.serve("--port 0 --topic kept --data bÃ¼ro/daten")
	old.stop(syscall.SIGTERM)
	s.write("server.properties", "# caf\xe9\nlog.dirs=büro/daten")

	refused := s.launch("server.properties --port 0" + freeHTTP)
	refused.ends(1)
	_, command, _ := strings.Cut(refused.stderr.String(), "rename it with: ")
	rename := exec.CommandContext(s.ctx, "sh", "-c", command)
	rename.Dir = s.dir
	s.must(rename.Run())
	s.has(s.serve("server.properties --port 0").call("topic list"), "kept")
}
