package jsonschema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	library "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

// Decode only takes out the spaces: a record is shown even if it does not fit.
func (s *Schema) Decode(payload []byte) ([]byte, error) {
	document, err := jsontree.Parse(string(payload))
	if err != nil {
		return nil, err
	}
	return reprint(document, payload)
}

// reprint also undoes needless escapes, so that a search finds the text. It only takes out the spaces if the tree has
// lost something: half of a surrogate pair, as JavaScript may write, or the first value of a key that is there twice.
func reprint(document *value, text []byte) ([]byte, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("it is not UTF-8")
	}
	if jsontext.Value(text).IsValid() {
		return []byte(document.String()), nil
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, text)
	return compact.Bytes(), err
}

// Encode checks a document. It passes over format, and patterns that RE2 cannot run.
func (s *Schema) Encode(text []byte) ([]byte, error) {
	document, err := jsontree.Parse(string(text))
	if err != nil {
		return nil, err
	}
	v, err := s.validator()
	if err != nil {
		return nil, fmt.Errorf("the schema cannot check a record: %w", err)
	}
	if err := v.check(document, stepsFor(len(text))); err != nil {
		return nil, err
	}
	return reprint(document, text)
}

// stepFormat is a format that every reference of a translation demands. Nested alternatives could make a check
// exponential, and the library has no limit of its own, so this format counts the steps and fails when they are spent.
const stepFormat = "step"

var errNoStepsLeft = errors.New("the schema has too many alternatives to check")

type validator struct {
	compiled *library.Schema

	mu        sync.Mutex // Held during a check.
	stepsLeft int
}

func (s *Schema) newValidator() (*validator, error) {
	const address = "urn:minikafka:schema"
	document, err := translate(s.root)
	if err != nil {
		return nil, err
	}
	v, compiler := &validator{}, library.NewCompiler()
	compiler.DefaultDraft(library.Draft2020)
	compiler.AssertFormat()
	compiler.RegisterFormat(&library.Format{Name: stepFormat, Validate: v.step})
	if err := compiler.AddResource(address, document); err != nil {
		return nil, err
	}
	v.compiled, err = compiler.Compile(address)
	return v, err
}

func (v *validator) step(any) error {
	v.stepsLeft--
	if v.stepsLeft < 0 {
		return errNoStepsLeft
	}
	return nil
}

func (v *validator) check(document *value, steps int) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.stepsLeft = steps
	err := v.compiled.Validate(plain(document))
	if v.stepsLeft < 0 {
		return errNoStepsLeft
	}
	if misfit, ok := errors.AsType[*library.ValidationError](err); ok {
		return errors.New(explain(misfit, document))
	}
	return err
}

// explain picks one of the library's findings, always the same, and names its field.
func explain(misfit *library.ValidationError, document *value) string {
	place := misfit.InstanceLocation
	var reason string
	switch k := misfit.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		return explain(slices.MinFunc(misfit.Causes, func(a, b *library.ValidationError) int {
			return slices.Compare(a.InstanceLocation, b.InstanceLocation)
		}), document)
	case *kind.AnyOf, *kind.OneOf:
		reason = "it fits more than one branch of oneOf"
		if last := len(misfit.Causes) - 1; last >= 0 {
			reason = fmt.Sprintf("it fits no branch of %s; as to the last, %.300s",
				k.KeywordPath()[0], explain(misfit.Causes[last], document))
		}
	case *kind.Required:
		place, reason = append(place, k.Missing[0]), "it is required"
	case *kind.FalseSchema:
		reason = "the schema does not allow it"
	case *kind.Minimum:
		reason = pastBound(k.Got, "minimum", k.Want)
	case *kind.Maximum:
		reason = pastBound(k.Got, "maximum", k.Want)
	default:
		reason = fmt.Sprintf("%.300s", k.LocalizedString(message.NewPrinter(language.English)))
	}
	if len(place) == 0 {
		return reason
	}
	return "field " + fieldName(place, document) + ": " + reason
}

func pastBound(number *big.Rat, keyword string, bound *big.Rat) string {
	got, _ := number.Float64()
	want, _ := bound.Float64()
	return fmt.Sprintf("it is %v, and %s is %v", got, keyword, want)
}

// fieldName writes the way to a value as children[0].id.
func fieldName(place []string, v *value) string {
	var name strings.Builder
	for _, step := range place {
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(v.Items()) {
			name.WriteString("[" + step + "]")
			v = v.Items()[index]
		} else {
			name.WriteString("." + step)
			v = v.Get(step)
		}
	}
	return strings.TrimPrefix(name.String(), ".")
}
