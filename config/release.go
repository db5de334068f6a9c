package config

import (
	"slices"
	"strconv"
	"strings"
)

// ReleaseKey chooses the release of Kafka whose APIs and features clients get.
const ReleaseKey = "minikafka.kafka.version"

// Release is a release of Apache Kafka, such as 3.6. Those that differ only in a third number have the same APIs.
type Release string

// LatestRelease is the one that minikafka follows.
const LatestRelease Release = "4.4"

// releases are those that can be chosen, oldest first.
var releases = []Release{
	"2.8", "3.0", "3.1", "3.2", "3.3", "3.4", "3.5", "3.6", "3.7", "3.8", "3.9", "4.0", "4.1", "4.2", "4.3", LatestRelease,
}

var knownRelease = rule{
	phrase: "a release of Kafka: 2.8, 3.0 to 3.9, or 4.0 to " + string(LatestRelease) + ", as in 3.6 or 3.6.2",
	accepts: func(value string) bool {
		return slices.Contains(releases, releaseOf(value))
	},
}

// Releases lists those that can be chosen, oldest first.
func Releases() []Release { return slices.Clone(releases) }

// Before reports whether a release is older than another.
func (r Release) Before(other Release) bool {
	return slices.Index(releases, r) < slices.Index(releases, other)
}

// releaseOf drops the third number of 3.6.2.
func releaseOf(version string) Release {
	parts := strings.Split(version, ".")
	if len(parts) != 3 {
		return Release(version)
	}
	if _, err := strconv.ParseUint(parts[2], 10, 16); err != nil {
		return Release(version)
	}
	return Release(parts[0] + "." + parts[1])
}
