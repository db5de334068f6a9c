//go:build long

package page

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minikafka/minikafka/integration/kit"
)

// firefox is driven by its own protocol, Marionette, which needs no driver: JSON on a socket, each after its length.
type firefox struct {
	t       *testing.T
	conn    net.Conn
	replies *bufio.Reader
}

func startFirefox(t *testing.T) firefox {
	t.Helper()
	home := t.TempDir()
	// Port 0 is a free one. Without names, the browser can reach nothing but the page.
	kit.Must(t, os.WriteFile(filepath.Join(home, "user.js"),
		[]byte(`user_pref("marionette.port", 0); user_pref("network.dns.disabled", true);`), 0o600))
	browser := exec.Command("firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", home)
	browser.Env = append(os.Environ(), "HOME="+home)
	if err := browser.Start(); err != nil {
		t.Fatal("install Firefox, as with apt-get install firefox-esr: ", err)
	}
	f := firefox{t: t}
	t.Cleanup(func() {
		_ = browser.Process.Kill()
		_ = browser.Wait()
	})
	f.await("Firefox listens", func() bool {
		port, err := os.ReadFile(filepath.Join(home, "MarionetteActivePort"))
		if err == nil {
			f.conn, err = net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
		}
		return err == nil
	})
	t.Cleanup(func() { _ = f.conn.Close() })
	kit.Must(t, f.conn.SetDeadline(time.Now().Add(2*time.Minute)))
	f.replies = bufio.NewReader(f.conn)
	f.receive() // Its greeting.
	f.send("WebDriver:NewSession", map[string]any{})
	return f
}

func (f firefox) await(what string, done func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatal("never true: ", what)
		}
	}
}

func (f firefox) receive() []byte {
	f.t.Helper()
	var length int
	_, err := fmt.Fscanf(f.replies, "%d:", &length)
	kit.Must(f.t, err)
	message := make([]byte, length)
	_, err = io.ReadFull(f.replies, message)
	kit.Must(f.t, err)
	return message
}

// send returns the result of a command as JSON.
func (f firefox) send(command string, parameters map[string]any) string {
	f.t.Helper()
	message, err := json.Marshal([]any{0, 1, command, parameters})
	kit.Must(f.t, err)
	_, err = fmt.Fprintf(f.conn, "%d:%s", len(message), message)
	kit.Must(f.t, err)
	var reply [4]json.RawMessage // Its type, its id, an error and a result.
	if err := json.Unmarshal(f.receive(), &reply); err != nil || string(reply[2]) != "null" {
		f.t.Fatalf("%s: %v, %s", command, err, reply[2])
	}
	return string(reply[3])
}

func (f firefox) holds(expression string) {
	f.t.Helper()
	f.await(expression, func() bool {
		return f.send("WebDriver:ExecuteScript", map[string]any{"script": "return !!(" + expression + ")", "args": []int{}}) ==
			`{"value":true}`
	})
}
