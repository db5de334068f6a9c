package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/magiconair/properties"

	"github.com/minikafka/minikafka/internal/textfile"
)

const maxFileBytes = 16 << 20

// ReadProperties reads a server.properties, and checks none of its keys or values.
func ReadProperties(path string) ([]Setting, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the settings: %w", err)
	}
	defer file.Close()
	return parseProperties(path, file)
}

// parseProperties reads the format of java.util.Properties, but in UTF-8. A comment may be in any encoding.
func parseProperties(path string, file io.Reader) ([]Setting, error) {
	text, err := textfile.ReadUnchecked(file, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var settings []Setting
	for _, line := range logicalLines(string(text)) {
		origin := path + ":" + strconv.Itoa(line.number)
		name, value, err := parseLine(line.text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", origin, err)
		}
		settings = append(settings, Setting{Key: name, Value: value, Origin: origin})
	}
	return settings, nil
}

type logicalLine struct {
	number int
	text   string
}

// logicalLines drops comments and joins continued lines. The library could, but it keeps no line numbers.
func logicalLines(text string) []logicalLine {
	var (
		lines  []logicalLine
		joined strings.Builder
		first  int
	)
	physical := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)+"\n", "\n")
	for i, line := range physical {
		line = strings.TrimLeft(line, " \t\f")
		if joined.Len() == 0 {
			if line == "" || line[0] == '#' || line[0] == '!' {
				continue
			}
			first = i + 1
		}
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
			joined.WriteString(line[:len(line)-1])
			continue
		}
		lines = append(lines, logicalLine{first, joined.String() + line})
		joined.Reset()
	}
	return lines
}

func parseLine(line string) (name, value string, err error) {
	if !textfile.Valid([]byte(line)) {
		return "", "", textfile.ErrNotUTF8
	}
	if line[0] == '=' || line[0] == ':' {
		return "", "", errors.New("a value without a key")
	}
	// The lines that follow would pass for unknown keys, and the warnings would spell out a private key.
	if strings.Count(line, "-----BEGIN ") > strings.Count(line, "-----END ") {
		return "", "", errors.New(`the PEM text breaks off here; end each of its lines but the last with \`)
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	parsed, err := loader.LoadBytes([]byte(joinSurrogates(line) + "\n"))
	if err != nil || parsed.Len() != 1 {
		return "", "", errors.New(`\u needs four hex digits after it; in a path, write / or \\ for each backslash`)
	}
	name = parsed.Keys()[0]
	value, _ = parsed.Get(name)
	return name, value, nil
}

// joinSurrogates replaces each pair of escapes that stands for one character, which the library would read as two.
func joinSurrogates(line string) string {
	if !strings.Contains(line, `\u`) {
		return line
	}
	escape := regexp.MustCompile(`\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|\\\\`)
	return escape.ReplaceAllStringFunc(line, func(match string) string {
		var high, low rune
		if _, err := fmt.Sscanf(match, `\u%4x\u%4x`, &high, &low); err != nil {
			return match // An escaped backslash, matched only so that a u after it is left alone.
		}
		return string(utf16.DecodeRune(high, low))
	})
}
