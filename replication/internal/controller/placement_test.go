package controller

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
)

func decideWith(settings map[string]string, brokers ...metadata.Broker) *Decision {
	static, err := config.New(settings)
	if err != nil {
		panic(err)
	}
	d := Decide(&metadata.Image{}, static)
	for i, b := range brokers {
		b.ID = int32(i + 1)
		d.Edit(metadata.Edit{Broker: &b})
	}
	return d
}

func (d *Decision) tryTopic(name string, partitions, replicas int) kmsg.CreateTopicsResponseTopic {
	req := &kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{
		{Topic: name, NumPartitions: int32(partitions), ReplicationFactor: int16(replicas)},
	}}
	return d.createTopics(req).(*kmsg.CreateTopicsResponse).Topics[0]
}

func TestPlacementSpreadsLeadersAndRacksAndPrefersLiveBrokers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		brokers := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) metadata.Broker {
			rack := rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "rack")
			return metadata.Broker{Rack: rack, Fenced: rapid.Bool().Draw(t, "fenced")}
		}), 0, 6).Draw(t, "brokers")
		d := decideWith(nil, append(brokers, metadata.Broker{})...)
		leads, liveRacks := map[int32]int{}, map[string]bool{}
		for _, b := range d.LiveBrokers() {
			leads[b.ID], liveRacks[b.Rack] = 0, true
		}
		for i, count := range rapid.SliceOfN(rapid.IntRange(1, 9), 1, 5).Draw(t, "topics") {
			name, replicas := fmt.Sprint("t", i), rapid.IntRange(1, len(d.Brokers)).Draw(t, "replicas")
			if result := d.tryTopic(name, count, replicas); result.ErrorCode != 0 {
				t.Fatal(*result.ErrorMessage)
			}
			for _, p := range d.Topics[name].Partitions {
				leads[p.Leader]++
				racks := map[string]bool{}
				for _, id := range p.ISR {
					racks[d.Brokers[id].Rack] = true
				}
				if d.checkAssignment(p.Replicas) != nil || len(p.Replicas) != replicas || p.Leader != p.Replicas[0] ||
					len(p.ISR) != min(replicas, len(leads)) || len(racks) != min(replicas, len(liveRacks)) {
					t.Fatalf("%+v", p)
				}
			}
		}
		if counts := slices.Collect(maps.Values(leads)); slices.Max(counts)-slices.Min(counts) > 1 {
			t.Fatalf("the brokers lead %v", leads)
		}
	})
}

func TestADeadBrokersPartitionsFailOverToAllTheOthers(t *testing.T) {
	d := decideWith(nil, make([]metadata.Broker, 4)...)
	d.tryTopic("t", 12, 2)
	var heirs []int32
	for _, p := range d.Topics["t"].Partitions {
		if p.Leader == 1 {
			heirs = append(heirs, p.Replicas[1])
		}
	}
	if !slices.Equal(heirs, []int32{2, 3, 4}) {
		t.Errorf("broker 1 is followed by %v", heirs)
	}
}

func TestARefusedPlacementNamesItsRemedy(t *testing.T) {
	d := decideWith(map[string]string{"minikafka.max.partitions": "5"}, metadata.Broker{})
	d.tryTopic("first", 3, 1)
	for _, c := range []struct {
		partitions, replicas int
		code                 *kerr.Error
		remedy               string
	}{
		{1, 3, kerr.InvalidReplicationFactor, "minikafka --brokers 3"},
		{3, 1, kerr.PolicyViolation, "minikafka.max.partitions=5"},
	} {
		result := d.tryTopic("second", c.partitions, c.replicas)
		if result.ErrorCode != c.code.Code || !strings.Contains(*result.ErrorMessage, c.remedy) || d.Topics["second"] != nil {
			t.Errorf("%+v: got %+v", c, result)
		}
	}
}
