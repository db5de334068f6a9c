package registry

import (
	"cmp"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
)

// The modes.
const (
	ReadWrite        = "READWRITE"
	ReadOnly         = "READONLY"
	ReadOnlyOverride = "READONLY_OVERRIDE" // Set for the whole registry, it goes before any subject's own mode.
	Import           = "IMPORT"
)

// scopesOf lists where a subject's settings come from: itself, its context, and the registry, whose name is empty.
func scopesOf(subject string) []string {
	return []string{subject, JoinSubject(contextOf(subject), ""), JoinSubject(".__GLOBAL", ""), ""}
}

// EffectiveConfig is what applies to a subject.
func (s *State) EffectiveConfig(subject string) (c Config) {
	for _, scope := range scopesOf(subject) {
		c = c.over(s.configs[scope])
	}
	return c.over(Config{Level: cmp.Or(s.level, "BACKWARD")})
}

// Unalias gives the subject that a name stands for.
func (s *State) Unalias(subject string) string {
	if alias := s.configs[subject].Alias; alias != "" {
		return JoinSubject(contextOf(subject), alias)
	}
	return subject
}

// Config is a scope's own, or with inherit what applies to it.
func (s *State) Config(scope string, inherit bool) (Config, error) {
	own, found := s.configs[scope]
	if !inherit && scope != "" {
		if !found {
			return own, NoLevel.Errorf("Subject '%s' does not have subject-level compatibility configured", scope)
		}
		return own, nil
	}
	return s.EffectiveConfig(scope), nil
}

// SetConfig changes the settings that are given, and keeps the others. A null clears metadata or rules.
func (s *State) SetConfig(scope string, c Config) (Config, []api.Record, error) {
	c.Level = strings.ToUpper(c.Level)
	if err := c.check(); err != nil {
		return c, nil, err
	}
	records := []api.Record{noteRecord(configKey, scope, note{Config: c.over(s.configs[scope]).tidy()})}
	return c.tidy(), records, cmp.Or(checkScope(scope), s.checkWritable(scope))
}

// DeleteConfig returns what the scope had.
func (s *State) DeleteConfig(scope string) (Config, []api.Record, error) {
	old, err := s.Config(scope, false)
	if err != nil {
		return old, nil, noSubject(scope)
	}
	return old, []api.Record{tombstone(configKey, scope, 0)}, s.checkWritable(scope)
}

func checkScope(scope string) error {
	if _, name := SplitSubject(scope); name == "" {
		return checkSubject(scope + "-")
	}
	return checkSubject(scope)
}

// EffectiveMode is what applies to a subject.
func (s *State) EffectiveMode(subject string) (mode string) {
	for _, scope := range scopesOf(subject) {
		if mode == "" || s.modes[scope] == ReadOnlyOverride {
			mode = s.modes[scope]
		}
	}
	return cmp.Or(mode, ReadWrite)
}

func (s *State) checkWritable(scope string) error {
	if strings.HasPrefix(s.EffectiveMode(scope), ReadOnly) {
		return NotPermitted.Errorf("Subject %s is in read-only mode", cmp.Or(scope, "null"))
	}
	return nil
}

// Mode is a scope's own, or with inherit what applies to it.
func (s *State) Mode(scope string, inherit bool) (string, error) {
	if s.modes[scope] == "" && !inherit && scope != "" {
		return "", NoMode.Errorf("Subject '%s' does not have subject-level mode configured", scope)
	}
	return s.EffectiveMode(scope), nil
}

// SetMode lets a scope begin to import only if it has no live version, and then drops the soft-deleted ones.
// With force, it does neither.
func (s *State) SetMode(scope, mode string, force bool) (string, []api.Record, error) {
	mode = strings.ToUpper(mode)
	if !slices.Contains([]string{ReadWrite, ReadOnly, ReadOnlyOverride, Import}, mode) {
		return "", nil, BadMode.Errorf("Invalid mode %.40q; choose from READWRITE, READONLY, READONLY_OVERRIDE, IMPORT", mode)
	}
	var records []api.Record
	if mode == Import && s.EffectiveMode(scope) != Import && !force {
		versions := s.within(scope)
		if slices.ContainsFunc(versions, Live.admits) {
			return "", nil, NotPermitted.Errorf("Cannot import since found existing subjects; delete them, or add force=true")
		}
		// Tombstones, and not CLEAR_SUBJECT: compaction would keep the versions, and only the last of those records.
		records = s.erase(scope, slices.DeleteFunc(versions, func(v *version) bool {
			return s.referrers[versionKey{v.Subject, v.Version}] != nil
		}))
	}
	return mode, append(records, noteRecord(modeKey, scope, note{Mode: mode})), checkScope(scope)
}

// DeleteMode returns what the scope had.
func (s *State) DeleteMode(scope string) (string, []api.Record, error) {
	old, err := s.Mode(scope, false)
	if err != nil {
		return "", nil, noSubject(scope)
	}
	return old, []api.Record{tombstone(modeKey, scope, 0)}, nil
}
