package api

import (
	"bytes"
	"flag"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write lab/types.go anew")

const twinsHeader = `// Code generated from lab/internal/api by "go test ./lab/internal/api -update". DO NOT EDIT.

package lab

import (
	"time"

	"github.com/minikafka/minikafka/log"
)
`

// exported reports whether a declaration of types or constants belongs in package lab.
func exported(d *ast.GenDecl) bool {
	switch spec := d.Specs[0].(type) {
	case *ast.TypeSpec:
		return spec.Name.IsExported()
	case *ast.ValueSpec:
		return d.Tok == token.CONST && spec.Names[0].IsExported()
	}
	return false
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestPackageLabHasATwinOfEveryType(t *testing.T) {
	twins := []byte(twinsHeader)
	for _, name := range must(filepath.Glob("*.go")) {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		source := must(os.ReadFile(name))
		file := must(parser.ParseFile(token.NewFileSet(), name, source, parser.ParseComments))
		for _, d := range file.Decls {
			if d, ok := d.(*ast.GenDecl); ok && exported(d) {
				twins = append(twins, "\n"+string(source[d.Doc.Pos()-file.FileStart:d.End()-file.FileStart])+"\n"...)
			}
		}
	}
	const path = "../../types.go"
	if twins = must(format.Source(twins)); *update {
		must(0, os.WriteFile(path, twins, 0o644))
	} else if !bytes.Equal(bytes.ReplaceAll(must(os.ReadFile(path)), []byte("\r"), nil), twins) {
		t.Error("lab/types.go is out of date; run go test ./lab/internal/api -update")
	}
}
