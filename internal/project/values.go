package project

// This file reads an entry's value as one type or another. An error quotes no text, which may be a password.

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/internal/refusal"
)

func (e entry) boolean() (bool, error) {
	value, ok := e.value.(bool)
	if !ok {
		return false, errors.New("expected true or false, without quotes")
	}
	return value, nil
}

func (e entry) number(least, most int) (int, error) {
	value, ok := e.value.(int64)
	if !ok || value < int64(least) || value > int64(most) {
		return 0, fmt.Errorf("expected a whole number from %d to %d, without quotes", least, most)
	}
	return int(value), nil
}

func (e entry) text() (string, error) {
	value, ok := e.value.(string)
	if !ok || value == "" {
		return "", errors.New("expected some text in quotes")
	}
	return value, nil
}

// texts takes a list, or one text for a list of one.
func (e entry) texts() ([]string, error) {
	var texts []string
	for _, item := range e.items() {
		text, ok := item.(string)
		if !ok {
			return nil, errors.New(`expected a list of texts in quotes, as in ["a", "b"]`)
		}
		texts = append(texts, text)
	}
	return texts, nil
}

func (e entry) items() []any {
	if list, ok := e.value.([]any); ok {
		return list
	}
	return []any{e.value}
}

// setting spells a value as server.properties would.
func (e entry) setting() (string, error) {
	var parts []string
	for _, item := range e.items() {
		switch item := item.(type) {
		case string, bool, int64:
			parts = append(parts, fmt.Sprint(item))
		case float64:
			parts = append(parts, strconv.FormatFloat(item, 'f', -1, 64))
		default:
			return "", errors.New("expected text in quotes, a number, true, false, or a list of those")
		}
	}
	return strings.Join(parts, ","), nil
}

func choice[T ~string](e entry, what string, choices []T) (string, error) {
	text, err := e.text()
	if err != nil {
		return "", err
	}
	chosen, err := refusal.Choose(what, text, choices, func(c T) string { return string(c) })
	return string(chosen), err
}

// someOf takes a list, or names with commas between them as a flag does.
func someOf[T ~string](e entry, what string, choices []T) ([]string, error) {
	texts, err := e.texts()
	if err != nil {
		return nil, err
	}
	var chosen []string
	for _, name := range strings.FieldsFunc(strings.Join(texts, ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		one, err := choice(entry{value: name}, what, choices)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, one)
	}
	return chosen, nil
}
