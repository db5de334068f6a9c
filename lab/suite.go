package lab

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"testing"
)

// Test lets a test use a cluster that outlives it, such as one from TestMain or from a parent test. It first removes
// what earlier tests have left, unless one of them is still running. A finding of the audit fails the test, and a test
// that fails has the cluster's report in its log.
func (c *Cluster) Test(t testing.TB) {
	t.Helper()
	c.TestWith(t, TestOptions{})
}

// TestWith is Test with options. The name is the test's own by default.
func (c *Cluster) TestWith(t testing.TB, o TestOptions) {
	t.Helper()
	o.Name = cmp.Or(o.Name, t.Name())
	test, err := c.BeginTest(t.Context(), o)
	if err != nil {
		t.Fatal("minikafka: ", err)
	}
	t.Cleanup(func() {
		verdict, err := c.EndTest(context.Background(), test.ID, TestEnd{Failed: t.Failed(), Command: commandOf(t)})
		switch {
		case err != nil:
			t.Error("minikafka: ", err)
		case !verdict.Passed && verdict.Report != "":
			t.Error("what the broker saw:\n" + verdict.Report)
		case len(verdict.Notes) > 0:
			t.Log("minikafka: " + strings.Join(verdict.Notes, "\n"))
		}
	})
}

func commandOf(t testing.TB) []string {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	return []string{"go", "test", "-count=1", "-run", pattern, "./..."}
}

// BeginTest and EndTest are what Test is made of, for other frameworks.
func (c *Cluster) BeginTest(ctx context.Context, o TestOptions) (Test, error) {
	return c.suite.Begin(ctx, o)
}

// EndTest returns the verdict on a test, and its report.
func (c *Cluster) EndTest(ctx context.Context, id int64, end TestEnd) (*Verdict, error) {
	return c.suite.End(ctx, id, end)
}

// ExpectEmpty fails with ErrConflict if a topic holds a record that was not aborted. A topic that does not exist is
// empty, unless the name looks like a misspelling of one that does. That is ErrNotFound.
func (c *Cluster) ExpectEmpty(ctx context.Context, topic string) error {
	return c.client.ExpectEmpty(ctx, topic)
}
