package group

import "testing"

func TestJavasReasonForAFirstJoinIsLeftOut(t *testing.T) {
	for reason, want := range map[string]string{
		"rebalance failed due to MemberIdRequiredException": "joined",
		"need to re-join with the given member-id: a-1":     "joined",
		"consumer poll timeout has expired":                 "joined: consumer poll timeout has expired",
	} {
		if got := withReason("joined", &reason); got != want {
			t.Errorf("%q gives %q", reason, got)
		}
	}
}
