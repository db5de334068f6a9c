package protobuf

import (
	"strings"

	"github.com/bufbuild/protocompile/ast"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
)

// ImportsOf lists the imports of a text that are not built in. Parse tells what is wrong with one that has none.
func ImportsOf(text string) (names []string) {
	if checkNesting(text) != nil {
		return nil
	}
	tree, err := parser.Parse("schema", strings.NewReader(text), reporter.NewHandler(nil))
	if err != nil {
		return nil
	}
	for _, declaration := range tree.Decls {
		if i, isImport := declaration.(*ast.ImportNode); isImport && builtIn(i.Name.AsString()) == nil {
			names = append(names, i.Name.AsString())
		}
	}
	return names
}
