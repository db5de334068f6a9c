package metadata

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func encoded(t interface{ Fatal(...any) }, im *Image) []byte {
	data, err := im.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func drawEdit(t *rapid.T, d *Draft) Edit {
	name, n := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "name"), rapid.Int32Range(0, 3).Draw(t, "n")
	topic, values := d.Topics[name], map[string]string{"key": fmt.Sprint(n)}
	switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
	case kind == 0:
		return Edit{Broker: &Broker{ID: n, Rack: name}}
	case kind == 1:
		return Edit{BrokerConfigs: &NamedConfigs{name, values}}
	case topic == nil:
		return Edit{Topic: &Topic{Name: name, ID: NewUUID(), Partitions: []Partition{{Replicas: []int32{n}}}}}
	case kind == 2:
		return Edit{RemoveTopic: &topic.ID}
	case kind == 3:
		return Edit{TopicSettings: &TopicSettings{topic.ID, values, int(n), new(n%2 == 0)}}
	default:
		return Edit{Partition: &PartitionEdit{topic.ID, min(n, int32(len(topic.Partitions))), Partition{Leader: n, Replicas: []int32{n}}}}
	}
}

func TestAChangeGivesTheSameImageEverywhereAndLeavesTheOldOneAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		image := &Image{}
		for index := range uint64(10) {
			before, d := encoded(t, image), image.Draft()
			for range rapid.IntRange(1, 5).Draw(t, "edits") {
				d.Edit(drawEdit(t, d))
			}
			entry, _ := d.Change().Encode()
			change, _ := DecodeChange(entry)
			restored, err := DecodeImage(before)
			if err != nil {
				t.Fatal(err)
			}
			next, err := restored.Apply(index+1, change)
			d.Index = index + 1
			if err != nil || !bytes.Equal(encoded(t, next), encoded(t, d.Image)) {
				t.Fatalf("a voter that restored a snapshot came to another image (%v)", err)
			}
			if !bytes.Equal(encoded(t, image), before) {
				t.Fatal("a draft wrote to the image that it began from")
			}
			image = next
		}
	})
}

func TestAChangeDecidedOnAnotherImageIsSkipped(t *testing.T) {
	image := &Image{Index: 7}
	if next, err := image.Apply(9, Change{Base: 6, Edits: []Edit{{ClusterID: "late"}}}); next != image || err != nil {
		t.Errorf("got %+v and %v, want the image unchanged", next, err)
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	if _, err := DecodeChange([]byte("\x03{}")); err == nil || !strings.Contains(err.Error(), "newer minikafka") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyWhatHoldsAQuotaIsWrittenInFormat2(t *testing.T) {
	image := new(Image)
	for i, step := range []struct {
		edit            Edit
		entry, snapshot byte
	}{
		{Edit{ClusterID: "c"}, 1, 1},
		{Edit{Quota: &Quota{"user", map[string]float64{"producer_byte_rate": 1}}}, 2, 2},
		{Edit{NextProducerID: 1}, 1, 2},
		{Edit{Quota: &Quota{Entity: "user"}}, 2, 1},
	} {
		change := Change{Base: image.Index, Edits: []Edit{step.edit}}
		image, _ = image.Apply(uint64(i+1), change)
		entry, _ := change.Encode()
		if snapshot, _ := image.Encode(); entry[0] != step.entry || snapshot[0] != step.snapshot {
			t.Errorf("step %d: the entry has format %d, and the snapshot %d", i, entry[0], snapshot[0])
		}
	}
}
