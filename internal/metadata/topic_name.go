package metadata

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/protocol"
)

// maxTopicNameBytes leaves room for a dash and a partition number in a folder name of 255 bytes.
const maxTopicNameBytes = 249

// CheckTopicName returns INVALID_TOPIC_EXCEPTION unless a name is legal, and so safe as the name of a folder.
func CheckTopicName(name string) error {
	const legal = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	switch {
	case name == "" || name == "." || name == "..":
		return protocol.Errorf(kerr.InvalidTopicException, "Topic name is invalid: it cannot be %q", name)
	case len(name) > maxTopicNameBytes:
		return protocol.Errorf(kerr.InvalidTopicException,
			"Topic name is invalid: it is longer than %d characters", maxTopicNameBytes)
	case strings.Trim(name, legal) != "":
		return protocol.Errorf(kerr.InvalidTopicException,
			"Topic name is invalid: %q may hold only ASCII letters, digits, '.', '_' and '-'", name)
	default:
		return nil
	}
}
