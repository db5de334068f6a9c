package handle

import (
	"errors"
	"testing"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/testkit/fake"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// written returns a file that holds its own path, and that nobody is using.
func written(t *testing.T, p *Pool, path string) *Handle {
	t.Helper()
	h := p.Handle(path)
	file, err := h.Create()
	must(t, err)
	defer h.Release()
	_, err = file.WriteAt([]byte(path), 0)
	must(t, err)
	return h
}

func wantContent(t *testing.T, file disk.File, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if _, err := file.ReadAt(got, 0); err != nil || string(got) != want {
		t.Errorf("read %q, %v; want %q", got, err, want)
	}
}

func TestAReaderOutlastsTheRemoval(t *testing.T) {
	fs := fake.NewDisk()
	h := written(t, NewPool(fs, 1, func() {}), "/a")
	file, err := h.Acquire()
	must(t, err)
	h.Retire()
	must(t, fs.Remove("/a"))

	wantContent(t, file, "/a")
	if _, err := h.Acquire(); !errors.Is(err, ErrRetired) {
		t.Errorf("a later reader got %v", err)
	}
	h.Release()
	if fs.OpenFiles() != 0 {
		t.Error("the last reader left the file open")
	}
}

func TestRenameClosesTheFileAndFollowsIt(t *testing.T) {
	fs := fake.NewDisk()
	fs.ActLikeWindows()
	h := written(t, NewPool(fs, 1, func() {}), "/a")
	must(t, h.Rename("/b"))
	file, err := h.Acquire()
	must(t, err)
	wantContent(t, file, "/a")
}

func TestAFullPoolKeepsWhatItHas(t *testing.T) {
	p := NewPool(fake.NewDisk(), 1, func() {})
	if first, second := written(t, p, "/a"), written(t, p, "/b"); !first.IsOpen() || second.IsOpen() {
		t.Errorf("open: the first %t, the second %t", first.IsOpen(), second.IsOpen())
	}
}

func TestSweepClosesWhatWentUnusedSinceTheLast(t *testing.T) {
	sweepsAsked := 0
	p := NewPool(fake.NewDisk(), 2, func() { sweepsAsked++ })
	busy, idle := written(t, p, "/a"), written(t, p, "/b")
	p.Sweep()
	_, err := busy.Acquire()
	must(t, err)
	busy.Release()

	if !p.Sweep() || !busy.IsOpen() || idle.IsOpen() {
		t.Errorf("open: the busy one %t, the idle one %t", busy.IsOpen(), idle.IsOpen())
	}
	if p.Sweep() || busy.IsOpen() {
		t.Error("a file outlasted a whole period without use")
	}
	written(t, p, "/c")
	if sweepsAsked != 2 {
		t.Errorf("the pool asked for sweeps %d times, want once each time that it stopped being empty", sweepsAsked)
	}
}

func TestSharedPoolsHaveOneLimit(t *testing.T) {
	a, b := NewSharedPool(fake.NewDisk(), 1, func() {}), NewSharedPool(fake.NewDisk(), 1, func() {})
	first, second := written(t, a, "/a"), written(t, b, "/b")
	first.Retire()
	third := written(t, b, "/c")
	defer third.Retire()
	if second.IsOpen() || !third.IsOpen() {
		t.Errorf("open: the one over the limit %t, the one that came after room was made %t", second.IsOpen(), third.IsOpen())
	}
}
