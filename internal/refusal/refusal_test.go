package refusal

import (
	"errors"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
)

func TestKafkaErrorsGetTheirKindAndKeepTheirMessage(t *testing.T) {
	for cause, kind := range map[*kerr.Error]error{
		kerr.UnknownTopicOrPartition: ErrNotFound, kerr.TopicAlreadyExists: ErrConflict,
		kerr.NotEnoughReplicas: ErrConflict, kerr.InvalidConfig: ErrInvalid,
	} {
		err := FromKafka(cause.Code, new("the reason"))
		if !errors.Is(err, kind) || !strings.Contains(err.Error(), cause.Message+": the reason") {
			t.Errorf("%s gives %v, want the kind %v", cause.Message, err, kind)
		}
	}
	if err := FromKafka(0, nil); err != nil {
		t.Errorf("no error gives %v", err)
	}
}
