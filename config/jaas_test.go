package config

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const sampleJAAS = `// Users.
KafkaServer{ a.B required /* none yet */ user_ann = "p//w;}" user_bob='b\'' debug=true;
  c.D OPTIONAL; };
sasl_ssl.KafkaServer { e.F sufficient; }`

func TestAFileGivesItsModulesBySection(t *testing.T) {
	const want = `map[KafkaServer:[a.B required "debug"="true" "user_ann"="p//w;}" "user_bob"="b'"; c.D required;] ` +
		`sasl_ssl.KafkaServer:[e.F required;]]`
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		if got, err := ParseJAASFile(strings.ReplaceAll(sampleJAAS, "\n", ending)); fmt.Sprint(got) != want {
			t.Errorf("with %q: got %v, %v", ending, got, err)
		}
	}
}

func TestAnErrorGivesTheLineAndNoneOfTheText(t *testing.T) {
	_, err := ParseJAASFile("KafkaServer {\n a.B required\n user_a=\"hunter2\"\n};")
	if got := fmt.Sprint(err); !strings.HasPrefix(got, "line 4: ") || strings.Contains(got, "hunter2") {
		t.Error(got)
	}
}

func FuzzFile(f *testing.F) {
	f.Add(sampleJAAS)
	f.Fuzz(func(t *testing.T, text string) {
		sections, _ := ParseJAASFile(text)
		for _, modules := range sections {
			for _, m := range modules {
				if again, err := ParseJAAS(m.String()); !reflect.DeepEqual(again, m) {
					t.Errorf("%v reads back as %v, %v", m, again, err)
				}
			}
		}
	})
}
