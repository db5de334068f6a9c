//go:build unix

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// printTable prints Markdown, as docs/reference/performance.md has it.
func printTable(brokers []*broker) {
	brokers = slices.DeleteFunc(slices.Clone(brokers), func(b *broker) bool { return len(b.figures) == 0 })
	fmt.Print("| |")
	for _, b := range brokers {
		fmt.Printf(" %s |", b.name)
	}
	fmt.Printf(" Times better |\n|---|%s---|\n", strings.Repeat("--:|", len(brokers)))
	us := named(brokers, ours)
	for _, figure := range order {
		var cells, ratios []string
		for _, b := range brokers {
			cells = append(cells, summary(b.figures[figure]))
			if times, ok := timesBetter(figure, us, b); ok && b != us {
				ratios = append(ratios, b.name+" "+number(times))
			}
		}
		fmt.Printf("| %s | %s | %s |\n", figure, strings.Join(cells, " | "), strings.Join(ratios, ", "))
	}
	fmt.Println()
}

// summary is the median of the runs, and their range if there were several.
func summary(values []float64) string {
	switch len(values) {
	case 0:
		return ""
	case 1:
		return number(values[0])
	}
	return fmt.Sprintf("%s (%s–%s)", number(median(values)), number(slices.Min(values)), number(slices.Max(values)))
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func number(value float64) string {
	if value >= 100 {
		return humanize.Comma(int64(value + 0.5))
	}
	return fmt.Sprintf("%.3g", value)
}

// named returns a broker with no figures if none has the name.
func named(brokers []*broker, name string) *broker {
	if i := slices.IndexFunc(brokers, func(b *broker) bool { return b.name == name }); i >= 0 {
		return brokers[i]
	}
	return &broker{}
}

// timesBetter compares two medians. More is better for a rate, and less for all else.
func timesBetter(figure string, b, peer *broker) (times float64, measured bool) {
	if len(b.figures[figure]) == 0 || len(peer.figures[figure]) == 0 {
		return 0, false
	}
	times = median(peer.figures[figure]) / median(b.figures[figure])
	if strings.HasSuffix(figure, "/s") {
		times = 1 / times
	}
	return times, true
}
