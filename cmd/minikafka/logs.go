package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/home"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
)

const followInterval = 100 * time.Millisecond

type logsCommand struct {
	Follow bool `short:"f" help:"Go on with new lines, through restarts, until Ctrl-C."`
}

// Run prints the log, and after it the reason why the last broker ended, if it failed.
func (c *logsCommand) Run(ctx context.Context) error {
	h, err := home.Find()
	if err != nil {
		return err
	}
	if h.Serves() {
		if broker, err := h.Broker(ctx); err == nil && !broker.Background {
			return fmt.Errorf("the broker of %s runs in a terminal, as process %d, and logs there", h.Root, broker.PID)
		}
	}
	if !h.WasUp() {
		return fmt.Errorf("%s has no log; minikafka up starts a broker that keeps one", h.Root)
	}
	logs := []*logReader{{path: h.Path(logFile)}, {path: h.Path(stderrFile)}}
	for {
		for _, log := range logs {
			if err := log.copyNew(os.Stdout); err != nil {
				return err
			}
		}
		if !c.Follow || !clock.Sleep(ctx, followInterval) {
			return nil
		}
	}
}

// logReader keeps its place in a log. It holds the file only while it reads, or Windows could not rotate it.
type logReader struct {
	path   string
	offset int64
}

func (l *logReader) skipToEnd() {
	if info, err := os.Stat(l.path); err == nil {
		l.offset = info.Size()
	}
}

// copyNew copies what has been written since the last call.
func (l *logReader) copyNew(to io.Writer) error {
	file, err := os.Open(l.path)
	if err != nil {
		return disk.IgnoreMissing(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() < l.offset { // It has been begun anew.
		l.offset = 0
	}
	copied, err := io.Copy(to, io.NewSectionReader(file, l.offset, info.Size()-l.offset))
	l.offset += copied
	return err
}

// showWarnings passes the new warnings and errors on to stderr. Of those that each node gives, it shows one.
func (l *logReader) showWarnings() error {
	var text strings.Builder
	err := l.copyNew(&text)
	warning := regexp.MustCompile(`(?m)^\S+ \S+ ((?:WARN|ERROR) .*)$`)
	node := regexp.MustCompile(` node=\d+`)
	shown := map[string]bool{}
	for _, match := range warning.FindAllStringSubmatch(text.String(), -1) {
		if gist := node.ReplaceAllString(match[1], ""); !shown[gist] {
			shown[gist] = true
			fmt.Fprintln(os.Stderr, match[1])
		}
	}
	return err
}
