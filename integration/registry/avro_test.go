//go:build long

package registry

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/lab"
)

// generator makes schemas. Two with the same shape make the same choices, except where their own noise steps in.
type generator struct {
	shape, noise *rand.Rand
}

func (g *generator) pick(choices ...string) string {
	i := g.shape.IntN(len(choices))
	if g.noise.IntN(12) == 0 {
		i = g.noise.IntN(len(choices))
	}
	return choices[i]
}

// typ names each type after its path, so that no name is defined twice.
func (g *generator) typ(path string, depth int, inUnion bool) string {
	kinds := []string{"primitive", "enum", "fixed", "record", "record", "array", "map", "union", "union"}
	switch {
	case depth == 0:
		kinds = kinds[:3]
	case inUnion:
		kinds = kinds[:7]
	}
	name := fmt.Sprintf(`"name":"%s%s%s"%s`, g.pick("a.", "b."), path, g.pick("", "", "", "x"),
		g.pick("", "", `,"aliases":["a.`+path+`"]`, `,"doc":"d","p":[1]`))
	switch g.pick(kinds...) {
	case "enum":
		return `{"type":"enum",` + name + `,"symbols":` + g.pick(`["A"]`, `["B","A"]`, `["A","C"],"default":"A"`) + `}`
	case "fixed":
		return `{"type":"fixed",` + name + `,"size":` + g.pick("1", "2") + `}`
	case "array":
		return `{"type":"array","items":` + g.typ(path+"i", depth-1, false) + `}`
	case "map":
		return `{"values":` + g.typ(path+"v", depth-1, false) + `,"type":"map"}`
	case "union":
		return `[` + g.pick("", `"null",`, `"boolean","null",`) + g.typ(path+"u", depth-1, true) + `]`
	case "record":
		return `{` + name + `,"type":"record","fields":[` + g.fields(path, strings.Split(name, `"`)[3], depth) + `]}`
	}
	return g.pick(`"int"`, `{"type":"long"}`, `"float"`, `"double"`, `"string"`, `"bytes"`,
		`{"type":"int","logicalType":"date"}`, `{"type":"bytes","logicalType":"decimal","precision":4,"scale":`+g.pick("1", "2")+`}`)
}

func (g *generator) fields(path, self string, depth int) string {
	fields := []string{`{"name":` + g.pick(`"f"`, `"f"`, `"g"`, `"h","aliases":["f"]`) + `,"type":` + g.typ(path+"f", depth-1, false) + `}`}
	for _, extra := range []string{
		g.pick("", `{"name":"n","type":"int"}`, `{"default":1.50,"name":"n","type":"double","order":"ignore"}`),
		g.pick("", `{"name":"next","type":["null","`+self+`"]}`, `{"name":"next","type":["null","`+self+`"],"default":null}`),
	} {
		if extra != "" {
			fields = append(fields, extra)
		}
	}
	return strings.Join(fields, ",")
}

func TestAvroVerdictsAndTextsAreJavas(t *testing.T) {
	var pairs [3000][2]string
	var input strings.Builder
	for i := range pairs {
		for side := range 2 {
			g := generator{shape: rand.New(rand.NewPCG(uint64(i), 0)), noise: rand.New(rand.NewPCG(uint64(i), uint64(1+side)))}
			pairs[i][side] = g.typ("T", 3, false)
		}
		fmt.Fprintf(&input, "%s\t%s\n", pairs[i][0], pairs[i][1])
	}
	java := exec.CommandContext(t.Context(), "java", "-cp", clientsFolder(t)+"/java/*", "testdata/Verdicts.java")
	java.Stdin, java.Stderr = strings.NewReader(input.String()), t.Output()
	out, err := java.Output()
	kit.Must(t, err)
	c, answers, compatible := lab.New(t, lab.Options{SchemaRegistry: true}), strings.Split(string(out), "\n"), 0
	for i, pair := range pairs {
		written, err := c.RegisterSchema(t.Context(), fmt.Sprint(i), lab.SchemaSource{Text: pair[0]})
		kit.Must(t, err)
		verdict, err := c.CheckSchema(t.Context(), fmt.Sprint(i), lab.SchemaSource{Text: pair[1]})
		kit.Must(t, err)
		if got := fmt.Sprint(verdict.Compatible, " ", written.Text); got != answers[i] {
			t.Fatalf("pair %d, with the reader %s:\nours   %s\nJava's %s\n%q", i, pair[1], got, answers[i], verdict.Problems)
		}
		if verdict.Compatible {
			compatible++
		}
	}
	t.Logf("%d of %d pairs are compatible", compatible, len(pairs))
	if compatible < 500 || compatible > 2500 {
		t.Error("the pairs are too one-sided to prove much")
	}
}
