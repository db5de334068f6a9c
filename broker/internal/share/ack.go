package share

import (
	"math"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/protocol"
)

// Verdict is what a member says of records that it holds. The numbers are those of the protocol.
type Verdict int8

// The verdicts.
const (
	Gap     Verdict = iota // There was no record at this offset.
	Accept                 // It has been dealt with.
	Release                // Deliver it again.
	Reject                 // Never deliver it again.
	Renew                  // The member needs more time (KIP-1222).
)

// Ack is one verdict on the offsets from First to Last.
type Ack struct {
	First, Last int64
	Verdict     Verdict
}

// AppendAcks checks one batch of a request, which has a verdict for all of its offsets or for each, and adds it.
func AppendAcks(acks []Ack, first, last int64, verdicts []int8, mayRenew bool) ([]Ack, error) {
	problem := ""
	switch {
	case first < 0 || first > last || last == math.MaxInt64:
		problem = "its offsets are no range"
	case len(acks) > 0 && first <= acks[len(acks)-1].Last:
		problem = "it does not follow the batch before it"
	case len(verdicts) != 1 && int64(len(verdicts)) != last-first+1:
		problem = "it needs one type, or one for each offset"
	}
	for i := 0; i < len(verdicts) && problem == ""; i++ {
		ack := Ack{first + int64(i), last, Verdict(verdicts[i])}
		switch {
		case ack.Verdict < Gap || ack.Verdict > Renew:
			problem = "it has an unknown type"
		case ack.Verdict == Renew && !mayRenew:
			problem = "a renewal needs IsRenewAck"
		case i == 0:
			acks = append(acks, ack)
		case verdicts[i] != verdicts[i-1]:
			acks[len(acks)-1].Last = ack.First - 1
			acks = append(acks, ack)
		}
	}
	if problem != "" {
		return nil, protocol.Errorf(kerr.InvalidRequest, "The acknowledgement from offset %d is invalid: %s.", first, problem)
	}
	return acks, nil
}
