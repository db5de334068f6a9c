package chaos

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Pin is a fault that is given, and not drawn. It is written KIND:API:NUMBER, as in lost-reply:Produce:3.
type Pin struct {
	Kind   Kind
	API    kmsg.Key
	Number int
}

// ParsePins returns nil for no texts.
func ParsePins(texts []string) (pins []Pin, _ error) {
	if len(texts) > maxFaults {
		return nil, fmt.Errorf("%d faults are pinned, and the limit is %d", len(texts), maxFaults)
	}
	for _, text := range texts {
		pin, err := parsePin(strings.TrimSpace(text))
		if err == nil && pinnedAt(pins, pin.API, pin.Number) != "" {
			err = fmt.Errorf("%s %d has a fault already, and a request can have only one", pin.API.Name(), pin.Number)
		}
		if err != nil {
			return nil, fmt.Errorf("the pinned fault %.100q: %w", text, err)
		}
		pins = append(pins, pin)
	}
	return pins, nil
}

func parsePin(text string) (Pin, error) {
	parts := strings.Split(text, ":")
	if len(parts) != 3 {
		return Pin{}, errors.New("write KIND:API:NUMBER, as in lost-reply:Produce:3")
	}
	number, err := strconv.Atoi(parts[2])
	if err != nil || number < 1 {
		return Pin{}, errors.New("its last part is the number of the request, from 1")
	}
	var names []string
	for api := range kmsg.Key(kmsg.MaxKey + 1) {
		kinds := menuOf(api).kinds
		if kinds == nil {
			continue
		}
		names = append(names, api.Name())
		if !strings.EqualFold(api.Name(), parts[1]) {
			continue
		}
		if !slices.Contains(kinds, Kind(parts[0])) {
			return Pin{}, fmt.Errorf("the kinds that can befall a %s are %v", api.Name(), slices.Compact(slices.Clone(kinds)))
		}
		return Pin{Kind: Kind(parts[0]), API: api, Number: number}, nil
	}
	return Pin{}, fmt.Errorf("the APIs that chaos shakes are %s", strings.Join(names, ", "))
}

func pinnedAt(pins []Pin, api kmsg.Key, number int) Kind {
	for _, pin := range pins {
		if pin.API == api && pin.Number == number {
			return pin.Kind
		}
	}
	return ""
}
