// Package protocol moves Kafka's requests and responses over a connection. kmsg encodes their bodies; this package
// adds what stands around them: frames, headers, error codes, and the client by which nodes call each other.
//
//	request:  size:int32 key:int16 version:int16 correlationId:int32 clientId:string [tags] body
//	response: size:int32 correlationId:int32 [tags] body
//
// Every length read off the wire is checked before memory is taken for it.
//
// Programs that embed a broker use package lab. This one is exported to be read.
package protocol

import (
	"encoding/binary"
	"errors"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const sizeBytes = 4

// Header opens every request.
type Header struct {
	Key           kmsg.Key
	Version       int16
	CorrelationID int32
	ClientID      []byte // Points into the frame.
}

var errShortHeader = errors.New("the frame ends inside its header")

// ParseHeader splits a request frame. What is left begins with the header's tags if the version is flexible.
func ParseHeader(frame []byte) (h Header, rest []byte, err error) {
	r := kbin.Reader{Src: frame}
	h = Header{Key: kmsg.Key(r.Int16()), Version: r.Int16(), CorrelationID: r.Int32()}
	if length := r.Int16(); length > 0 {
		h.ClientID = r.Span(int(length))
	}
	if !r.Ok() {
		return Header{}, nil, errShortHeader
	}
	return h, r.Src, nil
}

// SkipTags passes over the tagged fields that end a flexible header.
func SkipTags(src []byte) ([]byte, error) {
	w := walker{kbin.Reader{Src: src}, true}
	w.skipTags()
	if !w.Ok() {
		return nil, errShortHeader
	}
	return w.Src, nil
}

// AppendResponse appends a whole response frame.
func AppendResponse(dst []byte, correlationID int32, resp kmsg.Response) []byte {
	start := len(dst)
	dst = resp.AppendTo(appendResponseHeader(dst, correlationID, hasTags(resp)))
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-sizeBytes))
	return dst
}

func appendResponseHeader(dst []byte, correlationID int32, tags bool) []byte {
	dst = kbin.AppendInt32(kbin.AppendInt32(dst, 0), correlationID)
	if tags {
		dst = append(dst, 0)
	}
	return dst
}

// hasTags is false for ApiVersions at every version: a client reads that header before it knows what the broker speaks.
func hasTags(resp kmsg.Response) bool {
	return resp.IsFlexible() && resp.Key() != kmsg.ApiVersions.Int16()
}
