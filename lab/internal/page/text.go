package page

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
)

// isHidden reports whether a character would not show, or would turn the text around it.
func isHidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\t' && r != '\r' && r != '\n' || r == unicode.MaxASCII
	}
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

func replaceHidden(text string, with func(rune) string) string {
	if !strings.ContainsFunc(text, isHidden) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if isHidden(r) {
			out.WriteString(with(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// visible puts a sign in the place of each hidden character, such as ␛ or ⟨U+202E⟩.
func visible(text string) string {
	return replaceHidden(text, func(r rune) string {
		if r < ' ' {
			return string('␀' + r)
		}
		return fmt.Sprintf("⟨%U⟩", r)
	})
}

// quote makes one word of a text, for a shell.
func quote(word string) string {
	if utf8.ValidString(word) && !strings.ContainsFunc(word, isHidden) && !strings.Contains(word, "\r") {
		return shellescape.Quote(word)
	}
	var out strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			fmt.Fprintf(&out, `\x%02x`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return "$'" + out.String() + "'"
}

// command joins the words that are not empty to a call of minikafka.
func command(words ...string) string {
	return "minikafka " + strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// flag is empty if its value is. The equals sign lets a value begin with a dash.
func flag(name, value string) string {
	if value == "" {
		return ""
	}
	return "--" + name + "=" + quote(value)
}

// flags gives a flag once for each value.
func flags(name string, values []string) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = flag(name, value)
	}
	return strings.Join(words, " ")
}

// when is the word if a condition holds.
func when(condition bool, word string) string {
	if condition {
		return word
	}
	return ""
}

// operand writes names as the last arguments of a command.
func operand(names ...string) string {
	words := make([]string, len(names))
	dashed := false
	for i, name := range names {
		words[i], dashed = quote(name), dashed || strings.HasPrefix(name, "-")
	}
	return when(dashed, "-- ") + strings.Join(words, " ")
}
