package nodes

// Notes are small JSON files that the lab keeps beside the nodes' data, for a later start.
type Notes struct{ folder *folder }

// Notes returns those of the set's folder.
func (s *Set) Notes() Notes { return Notes{s.folder} }

// ReadNote decodes a note into what a pointer points at, and leaves that alone if there is no such note.
func (n Notes) ReadNote(name string, into any) error { return n.folder.load(name, into) }

// WriteNote replaces a note durably. An ephemeral folder has no later start, so nothing is written there.
func (n Notes) WriteNote(name string, from any) error {
	if n.folder.ephemeral {
		return nil
	}
	return n.folder.save(name, from)
}
