package refusal

import (
	"fmt"
	"testing"
)

func TestOnlyNearNamesAreSuggested(t *testing.T) {
	known := []string{"orders", "order-events", "payments", "t1"}
	for name, want := range map[string]string{
		"ordres": "orders", "Orders": "orders", "order_events": "order-events", "payment": "payments", "users": "", "ab": "",
	} {
		if want != "" {
			want = fmt.Sprintf(" (did you mean %q?)", want)
		}
		if got := Suggest(name, known); got != want {
			t.Errorf("%q gets %q, want %q", name, got, want)
		}
	}
}
