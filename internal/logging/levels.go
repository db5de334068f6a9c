package logging

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Root is the logger whose level holds for all that have none of their own.
const Root = "root"

// levelNames are log4j's, which kafka-configs.sh uses. They lie four apart, as slog's levels do.
var levelNames = []string{"TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL", "OFF"}

const (
	levelStep  = slog.LevelInfo - slog.LevelDebug
	levelTrace = slog.LevelDebug - levelStep
	levelOff   = slog.LevelError + 2*levelStep
)

// ParseLevel reads a level's name, in either case.
func ParseLevel(name string) (slog.Level, error) {
	i := slices.Index(levelNames, strings.ToUpper(name))
	if i < 0 {
		return 0, fmt.Errorf("%q is not a log level; choose from %s", name, strings.Join(levelNames, ", "))
	}
	return levelTrace + slog.Level(i)*levelStep, nil
}

func levelName(level slog.Level) string {
	return levelNames[(min(max(level, levelTrace), levelOff)-levelTrace)/levelStep]
}

// Levels holds the level of each of one node's loggers.
type Levels struct {
	mu      sync.Mutex
	root    *logger
	loggers map[string]*logger
}

// logger has a level of its own, or follows the root's.
type logger struct {
	level atomic.Pointer[slog.Level]
}

// Control returns a logger that writes to base, at the levels that the returned Levels say. The root starts at
// base's level. A nil base discards.
func Control(base *slog.Logger) (*slog.Logger, *Levels) {
	next := slog.DiscardHandler
	if base != nil {
		next = base.Handler()
	}
	level := levelTrace
	for level < levelOff && !next.Enabled(context.Background(), level) {
		level += levelStep
	}
	root := &logger{}
	root.level.Store(&level)
	levels := &Levels{root: root, loggers: map[string]*logger{Root: root}}
	return slog.New(&levelHandler{next: next, levels: levels, logger: root}), levels
}

// All returns the name of the level in force for each logger.
func (l *Levels) All() map[string]string {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := make(map[string]string, len(l.loggers))
	for name, named := range l.loggers {
		all[name] = levelName(l.levelOf(named))
	}
	return all
}

// Set gives a logger a level of its own.
func (l *Levels) Set(name string, level slog.Level) { l.named(name).level.Store(&level) }

// Unset makes a logger follow the root again. The root itself keeps its level.
func (l *Levels) Unset(name string) {
	if name != Root {
		l.named(name).level.Store(nil)
	}
}

func (l *Levels) named(name string) *logger {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.loggers[name] == nil {
		l.loggers[name] = &logger{}
	}
	return l.loggers[name]
}

func (l *Levels) levelOf(named *logger) slog.Level {
	if level := named.level.Load(); level != nil {
		return *level
	}
	return *l.root.level.Load()
}

// levelHandler decides in place of the handler below it, so that a level can also be lowered.
type levelHandler struct {
	next   slog.Handler
	levels *Levels
	logger *logger
}

func (h *levelHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= h.levels.levelOf(h.logger)
}

func (h *levelHandler) Handle(ctx context.Context, r slog.Record) error { return h.next.Handle(ctx, r) }

func (h *levelHandler) WithGroup(name string) slog.Handler {
	return &levelHandler{next: h.next.WithGroup(name), levels: h.levels, logger: h.logger}
}

func (h *levelHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	derived := &levelHandler{next: h.next.WithAttrs(attrs), levels: h.levels, logger: h.logger}
	for _, a := range attrs {
		if a.Key == nameKey {
			derived.logger = h.levels.named(a.Value.String())
		}
	}
	return derived
}
