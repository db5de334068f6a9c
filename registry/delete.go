package registry

import (
	"slices"

	"github.com/minikafka/minikafka/api"
)

// DeleteVersion hides a version or, if it is hidden and the delete is permanent, removes it. It returns its number.
func (s *State) DeleteVersion(subject string, number int32, permanent bool) (int32, []api.Record, error) {
	show := WithDeleted
	if number == Latest && !permanent {
		show = Live
	}
	v, err := s.version(subject, number, show)
	switch {
	case err != nil:
		return 0, nil, err
	case v.Deleted && !permanent:
		return 0, nil, VersionSoftDeleted.Errorf(
			"Subject '%s' Version %d was soft deleted. Set permanent=true to delete permanently", subject, v.Version)
	case !v.Deleted && permanent:
		return 0, nil, VersionNotSoftDeleted.Errorf(
			"Subject '%s' Version %d was not deleted first before being permanently deleted", subject, v.Version)
	}
	records, err := s.delete(subject, []*version{v}, permanent)
	return v.Version, records, err
}

// DeleteSubject is DeleteVersion for every version.
func (s *State) DeleteSubject(subject string, permanent bool) ([]int32, []api.Record, error) {
	versions := slices.DeleteFunc(slices.Clone(s.subjects[subject]),
		func(v *version) bool { return v.Deleted != permanent })
	switch live := s.latest(subject, Live) != nil; {
	case s.subjects[subject] == nil:
		return nil, nil, noSubject(subject)
	case !live && !permanent:
		return nil, nil, SubjectSoftDeleted.Errorf(
			"Subject '%s' was soft deleted. Set permanent=true to delete permanently", subject)
	case live && permanent:
		return nil, nil, SubjectNotSoftDeleted.Errorf(
			"Subject '%s' was not deleted first before being permanently deleted", subject)
	}
	numbers := numbersOf(versions)
	records, err := s.delete(subject, versions, permanent)
	if !permanent { // One small record does for them all.
		records = []api.Record{noteRecord(deleteSubjectKey, subject, note{Version: slices.Max(numbers)})}
	}
	return numbers, records, err
}

func numbersOf(versions []*version) (numbers []int32) {
	for _, v := range versions {
		numbers = append(numbers, v.Version)
	}
	return numbers
}

func (s *State) delete(subject string, versions []*version, permanent bool) (records []api.Record, _ error) {
	if err := s.checkWritable(subject); err != nil {
		return nil, err
	}
	for _, v := range versions {
		for _, r := range s.referrers[versionKey{subject, v.Version}] {
			if (permanent || !r.Deleted) && !slices.Contains(versions, r) {
				return nil, StillReferenced.Errorf("One or more references exist to version %d of %s, such as from "+
					"version %d of %s; delete that first", v.Version, subject, r.Version, r.Subject)
			}
		}
	}
	if !permanent {
		hidden := versions[0].Schema
		hidden.Deleted = true
		return []api.Record{schemaRecord(hidden)}, nil
	}
	records = s.erase(subject, versions)
	if len(versions) == len(s.subjects[subject]) {
		records = append(records,
			tombstone(deleteSubjectKey, subject, 0), tombstone(configKey, subject, 0), tombstone(modeKey, subject, 0))
	}
	return records, nil
}

// erase also notes the highest id, since compaction may now remove the last record that shows it.
func (s *State) erase(scope string, versions []*version) []api.Record {
	records := []api.Record{noteRecord(noopKey, ":"+contextOf(scope)+":", note{HighestID: s.HighestID(scope)})}
	for _, v := range versions {
		records = append(records, tombstone(schemaKey, v.Subject, v.Version))
	}
	return records
}
