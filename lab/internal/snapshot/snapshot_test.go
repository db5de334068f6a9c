package snapshot

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/internal/testkit/fake"
	"github.com/minikafka/minikafka/log"
)

const records = "these stand for batches"

func sample(t testing.TB) []byte {
	d := new(metadata.Image).Draft()
	d.Edit(metadata.Edit{Topic: &metadata.Topic{
		Name: "orders", ID: metadata.UUID{1}, Partitions: []metadata.Partition{{Replicas: []int32{1}, ISR: []int32{1}, Leader: 1}},
	}})
	var archive bytes.Buffer
	if err := Write(&archive, &Manifest{
		Image: d.Image, Nodes: []api.NodeStatus{{ID: 1}}, SavedAt: time.Unix(1e9, 0),
		Logs: []*log.Copy{{Node: 1, Topic: "orders", Segments: []log.SegmentCopy{
			{SizeBytes: int64(len(records)), Data: strings.NewReader(records)},
		}}},
	}); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

// unpack returns the one segment of an archive.
func unpack(archive []byte) (string, error) {
	fsys := fake.NewDisk()
	r, err := Read(bytes.NewReader(archive))
	if err != nil {
		return "", err
	}
	for _, l := range r.Logs {
		if err := cmp.Or(fsys.MkdirAll("/"+l.Folder()), r.Unpack(l, fsys, "/"+l.Folder())); err != nil {
			return "", err
		}
	}
	err = r.End()
	segment, _ := disk.ReadFile(fsys, "/orders-0/00000000000000000000.log")
	return string(segment), err
}

func TestAnArchiveIsWholeOrRefusedWhereverItIsCutOrFlipped(t *testing.T) {
	whole := sample(t)
	if got, err := unpack(whole); got != records || err != nil {
		t.Fatalf("got %q, %v", got, err)
	}
	for at := range whole {
		flipped := bytes.Clone(whole)
		flipped[at] ^= 1 << (at % 8)
		for _, archive := range [][]byte{whole[:at], flipped} {
			if got, err := unpack(archive); err == nil && got != records || err != nil && !errors.Is(err, refusal.ErrInvalid) {
				t.Fatalf("at byte %d: got %q, %v", at, got, err)
			}
		}
	}
}

// rewrite changes each entry of an archive.
func rewrite(archive []byte, change func(*tar.Header, string) string) []byte {
	var out bytes.Buffer
	from, to := tar.NewReader(bytes.NewReader(archive)), tar.NewWriter(&out)
	for header, err := from.Next(); err == nil; header, err = from.Next() {
		text, _ := io.ReadAll(from)
		changed := change(header, string(text))
		header.Size = int64(len(changed))
		_ = to.WriteHeader(header)
		_, _ = io.WriteString(to, changed)
	}
	_ = to.Close()
	return out.Bytes()
}

func TestAnArchiveThatWeDidNotWriteIsRefusedWithTheReason(t *testing.T) {
	replacing := func(old, with string) []byte {
		return rewrite(sample(t), func(h *tar.Header, text string) string {
			h.Name = strings.ReplaceAll(h.Name, old, with)
			return strings.ReplaceAll(text, old, with)
		})
	}
	for want, archive := range map[string][]byte{
		"not a minikafka snapshot": []byte("PK\x03\x04"),
		"use a newer minikafka":    replacing(`"format":2`, `"format":3`),
		`holds "../orders-0/`:      replacing("node-1", ".."),
		"is damaged":               replacing("orders", "../../etc"),
		"limit of 16 GiB":          replacing(`"sizeBytes":23`, `"sizeBytes":99000000000`),
		"in place of the file": rewrite(sample(t), func(h *tar.Header, text string) string {
			if text == records {
				h.Typeflag, h.Linkname, text = tar.TypeSymlink, "elsewhere", ""
			}
			return text
		}),
	} {
		if _, err := unpack(archive); !errors.Is(err, refusal.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhatAnArchiveHoldsIsAsOldAsItWasAtTheSave(t *testing.T) {
	const year = 365 * 24 * time.Hour
	saved := time.Now().Add(-year)
	m := Manifest{
		SavedAt: saved, Skipped: clock.Skipped{Skips: []clock.Skip{{At: saved.Add(-time.Minute), By: 10 * time.Hour}}},
		Logs: []*log.Copy{{Segments: []log.SegmentCopy{{NewestMs: saved.Add(time.Hour).UnixMilli()}}}},
	}
	var wall clock.Wall
	wall.Set(m.SkipsAt(time.Now()))
	for stamp, want := range map[time.Time]time.Duration{
		saved.Add(-2 * time.Hour): 12 * time.Hour, saved: 0, saved.Add(time.Hour): -time.Hour, time.Now().Add(-time.Hour): time.Hour,
	} {
		if got := wall.Since(stamp).Round(time.Hour); got != want {
			t.Errorf("what is stamped %v after the save is %v old, want %v", stamp.Sub(saved), got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, archive []byte) {
		if _, err := unpack(archive); err != nil && !errors.Is(err, refusal.ErrInvalid) {
			t.Fatal(err)
		}
	})
}
