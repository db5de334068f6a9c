//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"testing"
)

func TestAKilledParentLeavesNoBrokerAndNoFolder(t *testing.T) {
	for name, command := range map[string]string{
		"serve": "minikafka --ephemeral --port 0 --http off --exit-with-parent",
		"run":   "minikafka run --exit-with-parent -- sh -c 'echo ready; exec sleep 600'",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t)
			output, input, err := os.Pipe()
			s.must(err)
			defer output.Close()
			parent := exec.CommandContext(s.ctx, "sh", "-c", command+"; :")
			parent.Dir, parent.Env, parent.Stdout = s.dir, s.env, input
			s.must(parent.Start())
			s.must(input.Close())
			line, err := bufio.NewReader(output).ReadString('\n')
			s.must(err)
			s.has(line, "ready")
			s.must(parent.Process.Kill())
			_ = parent.Wait()
			_, err = io.ReadAll(output) // It ends when every process that holds the pipe has.
			s.must(err)
			if left, _ := os.ReadDir(s.temp); len(left) > 0 {
				t.Errorf("%v is left", left)
			}
		})
	}
}
