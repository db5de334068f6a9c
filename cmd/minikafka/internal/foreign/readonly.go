package foreign

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ErrNotReadOnly is the error of a request that was held back.
var ErrNotReadOnly = errors.New("minikafka only reads another cluster")

// Allows is the list of the APIs that may be sent.
func Allows(key kmsg.Key) bool {
	switch key {
	case kmsg.ApiVersions, kmsg.SASLHandshake, kmsg.SASLAuthenticate,
		kmsg.Metadata, kmsg.DescribeCluster, kmsg.DescribeConfigs, kmsg.DescribeLogDirs,
		kmsg.ListOffsets, kmsg.OffsetForLeaderEpoch, kmsg.Fetch,
		kmsg.ListGroups, kmsg.FindCoordinator, kmsg.DescribeGroups, kmsg.ConsumerGroupDescribe, kmsg.OffsetFetch,
		kmsg.ShareGroupDescribe, kmsg.DescribeShareGroupOffsets, kmsg.StreamsGroupDescribe:
		return true
	default:
		return false
	}
}

// readOnlyConn lies between the client and TLS. The client writes one whole request at a time.
type readOnlyConn struct{ net.Conn }

func (c readOnlyConn) Write(frame []byte) (int, error) {
	if err := checkFrame(frame); err != nil {
		return 0, err
	}
	return c.Conn.Write(frame)
}

func checkFrame(frame []byte) error {
	if len(frame) < 8 || int(binary.BigEndian.Uint32(frame)) != len(frame)-4 {
		return fmt.Errorf("%w, and sends nothing but whole requests", ErrNotReadOnly)
	}
	r := kbin.Reader{Src: frame[4:]}
	key, version := kmsg.Key(r.Int16()), r.Int16()
	switch {
	case !Allows(key):
		return fmt.Errorf("%w, and does not send %s", ErrNotReadOnly, key.Name())
	case key == kmsg.Metadata && mayCreateTopics(&r, version):
		return fmt.Errorf("%w, and does not send a Metadata request that could create a topic", ErrNotReadOnly)
	}
	return nil
}

// mayCreateTopics reads a Metadata request from its correlation id on. Before version 4, a request had no way to
// decline the topics that it names.
func mayCreateTopics(r *kbin.Reader, version int16) bool {
	request := kmsg.MetadataRequest{Version: version}
	r.Int32()
	r.NullableString()
	if request.IsFlexible() {
		kmsg.SkipTags(r)
	}
	if request.ReadFrom(r.Src) != nil {
		return true
	}
	return len(request.Topics) > 0 && (version < 4 || request.AllowAutoTopicCreation)
}
