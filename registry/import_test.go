package registry

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
)

func TestAnImportAddsWhatIsMissingOrNothing(t *testing.T) {
	d := NewDraft(nil, "", slog.New(slog.DiscardHandler))
	first := Schema{Subject: "a", Version: 2, ID: 70, Text: `"int"`}
	for _, c := range []struct {
		next  Schema
		want  string
		added int
	}{
		{first, "<nil>", 2},
		{first, "<nil>", 2},
		{Schema{Subject: "a", Version: 2, ID: 71, Text: `"int"`}, "has the id 70 here", 2},
		{Schema{Subject: "b", Version: 1, ID: 70, Text: `"long"`}, "that of another schema", 2},
		{Schema{Subject: "b", Version: 1, ID: 70, Text: `"int"`, Deleted: true}, "<nil>", 3},
	} {
		err := d.Import(t.Context(), Records([]Schema{c.next}, map[string]Config{"": {Level: "FULL"}}))
		if !strings.Contains(fmt.Sprint(err), c.want) || len(d.Added()) != c.added {
			t.Errorf("%+v gives %v, and %d records in all", c.next, err, len(d.Added()))
		}
	}
}
