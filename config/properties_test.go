package config

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "server.properties")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func load(t *testing.T, text string, environ ...string) *Static {
	t.Helper()
	static, err := Load(Sources{File: file(t, text), Environ: environ})
	must(t, err)
	return static
}

// refusal returns the error that a file must cause.
func refusal(t *testing.T, text string) string {
	t.Helper()
	_, err := Load(Sources{File: file(t, text)})
	if err == nil {
		t.Fatalf("%q was accepted", text)
	}
	return err.Error()
}

func TestPropertiesHaveJavasSyntax(t *testing.T) {
	for text, want := range map[string]string{
		"a=1":                             "f:1 a=1",
		"a = 1\r\nb:2\rc 3\n\td\f=\f4":    "f:1 a=1|f:2 b=2|f:3 c=3|f:4 d=4",
		"# c\\\na=1\n  ! c\nb":            "f:2 a=1|f:4 b=",
		"a=1,\\\r\n   2,\\\n#3\nb=\\\\\n": `f:1 a=1,2,#3|f:4 b=\`,
		"a=1\\":                           "f:1 a=1",
		"a=1\\\n\nb=2":                    "f:1 a=1|f:3 b=2",
		`a\:b\ c=\u00e9\t${x}=\q`:         "f:1 a:b c=é\t${x}=q",
		`a=\ud83d\ude00`:                  "f:1 a=😀",
		"# Z\xfcrich\na=Zürich":           "f:2 a=Zürich",
		"\ufeffa=Zürich":                  "f:1 a=Zürich",
		"a==1 # not a comment":            "f:1 a==1 # not a comment",
	} {
		settings, err := parseProperties("f", strings.NewReader(text))
		must(t, err)
		var got []string
		for _, s := range settings {
			got = append(got, s.Origin+" "+s.String())
		}
		equal(t, fmt.Sprintf("%q", text), strings.Join(got, "|"), want)
	}
}

func TestAFileInUTF16ReadsTheSame(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("# 日志\r\nbroker.rack=东京\r\n")
		must(t, err)
		equal(t, "rack", load(t, text).Broker().Rack, "东京")
		mentions(t, refusal(t, text[2:]), "save it as UTF-8")
	}
}

func TestAValueThatIsNotUTF8IsRefusedWithItsLine(t *testing.T) {
	mentions(t, refusal(t, "\nbroker.rack=Z\xfcrich"), "server.properties:2", "save it as UTF-8")
}

func TestAWindowsPathWithAMalformedEscapeIsExplained(t *testing.T) {
	mentions(t, refusal(t, "\nlog.dirs=C:\\users\\kafka"), "server.properties:2", "write / or")
}

func FuzzProperties(f *testing.F) {
	for _, seed := range []string{
		"a=1\\\n 2\r#c\n", "\xff\xfea\x00=\x001\x00", `a\u00=\`, "\\\n\n", "log.dirs=\nlog.retention.hours=-5",
		"listeners=A://[::1]:1,B://:0\nlistener.security.protocol.map=A:SSL,B:PLAINTEXT\nadvertised.listeners=B://h:2",
		"process.roles=broker\ncontroller.quorum.voters=2@h:1\ncontroller.listener.names=C",
		"listener.name.ssl.ssl.key.password=x\nssl.key.pasword=y",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		given, err := parseProperties("f", bytes.NewReader(data))
		if err != nil {
			return
		}
		static, err := (&Static{settings: map[string]Setting{}}).with(given)
		if err != nil {
			return
		}
		layers := static.Layers(nil, nil)
		layers.DescribeBroker()
		layers.DescribeTopic(nil)
		static.NoEffect()
		b := layers.Broker()
		if len(b.Listeners) == 0 || len(b.Voters) == 0 || len(b.LogDirs) == 0 ||
			b.Security(b.Listeners[0].Name).Protocol == "" {
			t.Errorf("a valid node lacks a part: %+v", b)
		}
	})
}
