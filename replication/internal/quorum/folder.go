package quorum

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc64"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/raft"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/metadata"
)

// LogFile is the name of the log in a voter's folder.
const LogFile = "raft.db"

// Folder is where a voter keeps its files, and what they must agree with. All but Dir may be left out.
type Folder struct {
	Dir     string
	Voters  []int32
	Records Records
	Logger  *slog.Logger
}

// Records are the partition folders of a voter's node, which mean nothing without the log.
type Records struct {
	Dirs []string // The node's data folders.
	// Find returns a partition folder that holds some, or nothing. It takes longer the more partitions there are, so
	// only a voter that lacks a log calls it. It may be nil.
	Find func() string
}

func (r Records) example() string {
	if r.Find == nil {
		return ""
	}
	return r.Find()
}

// wayOut ends the message of a refusal.
func (r Records) wayOut() string {
	return fmt.Sprintf("copy the records into a new data folder with: minikafka import %s --data NEW",
		cmp.Or(strings.Join(r.Dirs, " "), "DATA"))
}

func (f Folder) logPath() string { return filepath.Join(f.Dir, LogFile) }

// contents is what a voter's folder holds.
type contents struct {
	entries  []*raft.Log      // Those after the snapshot.
	snapshot *storedSnapshot  // The newest that is sound, or nil.
	damaged  []storedSnapshot // Newest first.
	hasLog   bool
}

// read finds the newest snapshot that is sound, and makes sure that the log carries on from it.
func (f Folder) read() (c contents, err error) {
	if c.entries, err = readLog(f.logPath()); disk.IgnoreMissing(err) != nil {
		if _, fromSystem := errors.AsType[*fs.PathError](err); fromSystem || errors.Is(err, bolterrors.ErrTimeout) {
			return c, fmt.Errorf("cannot open %s: %w", f.logPath(), err)
		}
		return c, f.refuse(fmt.Errorf("%s is damaged: %w", f.logPath(), err))
	}
	snapshots, err := readSnapshots(filepath.Join(f.Dir, "snapshots"))
	if err != nil {
		return c, err
	}
	var next, last uint64 = 1, 0
	for _, s := range snapshots {
		if s.damage != nil {
			c.damaged = append(c.damaged, s)
		} else if c.snapshot == nil {
			c.snapshot, next = &s, s.index+1
		}
	}
	c.hasLog = len(c.entries) > 0
	if c.hasLog {
		last = c.entries[len(c.entries)-1].Index
	}
	c.entries = slices.DeleteFunc(c.entries, func(e *raft.Log) bool { return e.Index < next })
	whole := len(c.entries) == 0 || last-next+1 == uint64(len(c.entries))
	// Only a sole voter's log is sure to hold just what was committed, and so can stand in for a snapshot.
	if len(c.damaged) > 0 && c.damaged[0].index >= next && (!whole || last < c.damaged[0].index || len(f.Voters) > 1) {
		return c, f.refuse(c.damaged[0].damage)
	}
	if !whole {
		return c, f.refuse(fmt.Errorf("%s lacks entries between %d and %d, and no snapshot in %s covers them",
			f.logPath(), next, last, filepath.Join(f.Dir, "snapshots")))
	}
	return c, nil
}

func (f Folder) refuse(cause error) error {
	if len(f.Voters) > 1 {
		return fmt.Errorf("%w. Nothing was changed. If the other voters are sound, remove %s and this one copies the "+
			"metadata from them. Otherwise %s", cause, f.Dir, f.Records.wayOut())
	}
	return fmt.Errorf("%w. Nothing was changed. Restore it from a backup, or %s", cause, f.Records.wayOut())
}

// check refuses files that Raft would panic on or misread, and moves damaged snapshots out of its sight.
func (f Folder) check() error {
	c, err := f.read()
	if err != nil {
		return err
	}
	if !c.hasLog && len(f.Voters) == 1 && (c.snapshot != nil || f.Records.example() != "") {
		return errNoLog(f.logPath(), f.Records)
	}
	voters, err := c.voters()
	if err != nil {
		return f.refuse(fmt.Errorf("%s is damaged: %w", f.logPath(), err))
	}
	if f.Voters != nil {
		if err := checkVoters(voters, f.Voters, f.Records); err != nil {
			return err
		}
	}
	for _, s := range c.damaged {
		aside := s.path + ".damaged.tmp" // Raft passes over what ends in .tmp.
		if err := os.Rename(s.path, aside); err != nil {
			return err
		}
		if f.Logger != nil {
			f.Logger.Warn(fmt.Sprintf("%v. Nothing is lost, as the other files hold the same; it is now %s", s.damage, aside))
		}
	}
	return nil
}

func errNoLog(where string, r Records) error {
	return fmt.Errorf("the Raft log, %s, is missing or empty, so nothing says which topics the records in %s belong to. "+
		"Nothing was deleted. Restore the log, or set metadata.log.dir to where it is, or %s",
		where, cmp.Or(r.example(), "the data folder"), r.wayOut())
}

// voters are those that the folder was made for, if it says.
func (c contents) voters() (servers []raft.Server, err error) {
	defer func() {
		if recover() != nil { // That is how Raft reports it.
			err = errors.New("its list of voters cannot be read")
		}
	}()
	if c.snapshot != nil {
		return c.snapshot.voters, nil
	}
	if len(c.entries) > 0 {
		return raft.DecodeConfiguration(c.entries[0].Data).Servers, nil
	}
	return nil, nil
}

// ReadImage returns the metadata in the folder of a stopped voter, and changes nothing.
func ReadImage(dir string) (*metadata.Image, error) {
	c, err := Folder{Dir: dir}.read()
	image := &metadata.Image{}
	if err == nil && c.snapshot != nil {
		image, err = metadata.DecodeImage(c.snapshot.state)
	}
	for _, entry := range c.entries {
		if err == nil && entry.Type == raft.LogCommand {
			image, _, err = apply(image, entry)
		}
	}
	return image, err
}

// storedSnapshot is one folder of Raft's snapshot store, named TERM-INDEX-TIME.
type storedSnapshot struct {
	path        string
	term, index uint64
	voters      []raft.Server
	state       []byte
	damage      error
}

// readSnapshots lists the newest first. Raft's store would leave out a damaged one without a word.
func readSnapshots(dir string) ([]storedSnapshot, error) {
	entries, err := os.ReadDir(dir)
	var all []storedSnapshot
	for _, e := range entries {
		s := storedSnapshot{path: filepath.Join(dir, e.Name())}
		if _, err := fmt.Sscanf(e.Name(), "%d-%d-", &s.term, &s.index); err == nil && !strings.HasSuffix(e.Name(), ".tmp") {
			s.damage = s.read()
			if disk.IsOutOfDescriptors(s.damage) || errors.Is(s.damage, fs.ErrPermission) {
				return nil, s.damage
			}
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b storedSnapshot) int { return cmp.Compare(b.index, a.index) })
	return all, disk.IgnoreMissing(err)
}

func (s *storedSnapshot) read() error {
	var meta struct {
		raft.SnapshotMeta
		CRC []byte
	}
	metaPath, statePath := filepath.Join(s.path, "meta.json"), filepath.Join(s.path, "state.bin")
	text, err := os.ReadFile(metaPath)
	if err == nil {
		s.state, err = os.ReadFile(statePath)
	}
	if err != nil {
		return err
	}
	// meta.json has no checksum, but all that matters in it is said twice or never changes.
	err = json.NewDecoder(bytes.NewReader(text)).Decode(&meta)
	s.voters = meta.Configuration.Servers
	odd := func(v raft.Server) bool {
		return v.Suffrage != raft.Voter || v.ID == "" || string(v.ID) != string(v.Address)
	}
	if err != nil || meta.Version != 1 || meta.ID != filepath.Base(s.path) || meta.Term != s.term ||
		meta.Index != s.index || meta.ConfigurationIndex != 1 || len(s.voters) == 0 || slices.ContainsFunc(s.voters, odd) {
		return fmt.Errorf("%s is damaged", metaPath)
	}
	sum := crc64.New(crc64.MakeTable(crc64.ECMA))
	_, _ = sum.Write(s.state)
	if !bytes.Equal(sum.Sum(nil), meta.CRC) || meta.Size != int64(len(s.state)) {
		return fmt.Errorf("%s does not match the checksum in meta.json, so one of them is damaged", statePath)
	}
	return nil
}
