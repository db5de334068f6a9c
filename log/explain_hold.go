package log

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/minikafka/minikafka/config"
)

// HowToLiftHold is the command that lets retention and compaction act on a topic again.
func HowToLiftHold(topic string) string {
	if strings.HasPrefix(topic, "-") { // It would pass for a flag.
		return fmt.Sprintf("minikafka topic alter --delete-config %s -- %s", config.HoldKey, topic)
	}
	return fmt.Sprintf("minikafka topic alter %s --delete-config %s", topic, config.HoldKey)
}

// explainHold takes back what has been predicted. The reasons stay, as they are why the topic's own settings keep a
// segment, and those are what the reader of an imported disk has come for.
func (x *explainer) explainHold() {
	log := x.log
	x.StartAfter, x.FreedBytes = log.Start, 0
	for i, v := range judgeRetention(log, x.clock) {
		s, e := &log.segments[i], &x.Segments[i]
		if v.deleted && !v.isOnHold(log.config) {
			x.FreedBytes += s.sizeBytes
			continue
		}
		var would string
		switch {
		case v.deleted:
			would = v.describe(log, s) + ", so it would be deleted now"
		case slices.ContainsFunc(e.Causes, isDue):
			would = "it would be compacted now"
		case e.Next != "":
			would = "in time it would be " + string(e.Next)
		default:
			continue
		}
		setting := log.config.Setting(config.HoldKey)
		e.Causes, e.Next, e.By = slices.DeleteFunc(e.Causes, isDue), "", time.Time{}
		e.because(Cause{OnHold, setting, would + ", but nothing goes under " + cite(setting), HowToLiftHold(x.topic)})
	}
}

func isDue(c Cause) bool { return c.Reason == AwaitingCheck }
