package auth

import (
	"crypto/x509"
	"encoding/asn1"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// mappingRules turn a certificate's subject into a user name (KIP-371). The first that matches decides.
type mappingRules []mappingRule

type mappingRule struct {
	pattern     *regexp.Regexp // Nil for DEFAULT, which keeps the subject as it is.
	replacement string
	letterCase  string // "L", "U" or empty.
}

// parseMappingRules reads a list of DEFAULT and RULE:pattern/replacement/[LU].
func parseMappingRules(text string) (mappingRules, error) {
	const part = `((?:\\.|[^\\/])*)`
	syntax := regexp.MustCompile(`^\s*(?:DEFAULT|(RULE:)` + part + `/` + part + `/([LU]?))\s*(?:,|$)`)
	var rules mappingRules
	for strings.TrimSpace(text) != "" {
		match := syntax.FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("expected DEFAULT or RULE:pattern/replacement/[LU] at %q", text)
		}
		rule := mappingRule{letterCase: match[4]}
		if match[1] != "" {
			var err error
			if rule.pattern, err = regexp.Compile(`^(?:` + match[2] + `)$`); err != nil {
				return nil, err
			}
			// Java ends a group's number at the first letter. Go would read $1x as the name of a group.
			rule.replacement = regexp.MustCompile(`\$(\d)|\\(.)`).ReplaceAllStringFunc(match[3], func(s string) string {
				if s[0] == '$' {
					return "${" + s[1:] + "}"
				}
				return strings.ReplaceAll(s[1:], "$", "$$")
			})
		}
		rules, text = append(rules, rule), text[len(match[0]):]
	}
	return rules, nil
}

func (rules mappingRules) userOf(c *x509.Certificate) (string, error) {
	subject, err := distinguishedName(c.RawSubject)
	if err != nil {
		return "", fmt.Errorf("the certificate's subject: %w", err)
	}
	for _, rule := range rules {
		if rule.pattern == nil {
			return subject, nil
		}
		if !rule.pattern.MatchString(subject) {
			continue
		}
		user := rule.pattern.ReplaceAllString(subject, rule.replacement)
		switch rule.letterCase {
		case "L":
			user = strings.ToLower(user)
		case "U":
			user = strings.ToUpper(user)
		}
		return user, nil
	}
	return "", fmt.Errorf("none of ssl.principal.mapping.rules matches %q", subject)
}

type attribute struct {
	Type  asn1.ObjectIdentifier
	Value asn1.RawValue
}

type attributeSET []attribute // encoding/asn1 goes by the suffix.

// distinguishedName prints a subject as Java does (RFC 2253), since ACLs compare it letter by letter.
// pkix.Name sorts the attributes, and has other keywords.
func distinguishedName(der []byte) (string, error) {
	var sequence []attributeSET
	if _, err := asn1.Unmarshal(der, &sequence); err != nil {
		return "", err
	}
	var parts []string
	for _, set := range slices.Backward(sequence) {
		var members []string
		for _, a := range set {
			members = append(members, a.String())
		}
		parts = append(parts, strings.Join(members, "+"))
	}
	return strings.Join(parts, ","), nil
}

func (a attribute) String() string {
	keyword := map[string]string{
		"2.5.4.3": "CN", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST", "2.5.4.9": "STREET", "2.5.4.10": "O",
		"2.5.4.11": "OU", "0.9.2342.19200300.100.1.1": "UID", "0.9.2342.19200300.100.1.25": "DC",
	}[a.Type.String()]
	if keyword == "" {
		return a.Type.String() + "=#" + hex.EncodeToString(a.Value.FullBytes)
	}
	var value string
	if _, err := asn1.Unmarshal(a.Value.FullBytes, &value); err != nil {
		return keyword + "=#" + hex.EncodeToString(a.Value.FullBytes)
	}
	var escaped strings.Builder
	first, last := len(value)-len(strings.TrimLeft(value, " ")), len(strings.TrimRight(value, " "))
	for i, r := range value {
		if strings.ContainsRune(`,=+<>#;"\`, r) || i < first || i >= last {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return keyword + "=" + escaped.String()
}
