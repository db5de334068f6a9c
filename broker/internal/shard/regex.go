package shard

import (
	"regexp"
	"slices"
)

// CompileWhole compiles a client's regular expression so that it matches whole names only, as in Kafka. Both use RE2.
func CompileWhole(expression string) (matches func(name string) bool, err error) {
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	compiled.Longest()
	return func(name string) bool { return slices.Equal(compiled.FindStringIndex(name), []int{0, len(name)}) }, nil
}
