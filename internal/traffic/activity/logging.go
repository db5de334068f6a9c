package activity

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"
)

const (
	// logAgainAfter keeps a client that retries from filling the log.
	logAgainAfter = 10 * time.Minute
	maxLogged     = 10_000
)

type loggedKey struct {
	Who
	errorName, group, topic string
}

// isNews reports whether a trouble is due to be logged, and if so takes it as logged.
func (r *Recorder) isNews(key loggedKey, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if at, ok := r.logged[key]; ok && now.Sub(at) < logAgainAfter {
		return false
	}
	if r.logged == nil || len(r.logged) == maxLogged {
		r.logged = map[loggedKey]time.Time{}
	}
	r.logged[key] = now
	return true
}

// logRefusal logs what a user must act on. An injected error is what the user asked for.
func (c *Conn) logRefusal(who Who, r Refusal) {
	remedy := Remedy(r.Error)
	if remedy == "" || r.Injection != "" || !c.recorder.isNews(loggedKey{who, r.Error, r.Group, r.Topic}, r.At) {
		return
	}
	level := slog.LevelWarn
	if IsProbe(r.API, r.Error) {
		level = slog.LevelInfo
	}
	facts := slices.DeleteFunc([]slog.Attr{
		slog.String("client", who.ClientID), slog.String("host", who.Host), slog.String("group", r.Group),
		slog.String("topic", r.Topic), slog.String("cause", r.Message), slog.String("remedy", remedy),
	}, func(a slog.Attr) bool { return a.Value.String() == "" })
	message := fmt.Sprintf("refused %s with %s", r.API, r.Error)
	if r.API == ConnectionAPI {
		message = "closed a connection"
	}
	c.origin.Logger.LogAttrs(context.Background(), level, message, facts...)
}

func (c *Conn) warnIfUnreachable(who Who, now time.Time) {
	r := c.recorder
	r.mu.Lock()
	conns := slices.Clone(r.clients[who].closed)
	for other := range r.clients[who].open {
		seen := other.copy(func(string) bool { return false })
		conns = append(conns, seen)
		if !seen.WorkedAt.IsZero() || len(conns) > 2*maxClosedPerClient {
			break
		}
	}
	r.mu.Unlock()
	const persistent = 5 // A healthy client may well ask three times while it starts.
	if last, asked, unreachable := Unreachable(conns, now); unreachable && asked >= persistent &&
		r.isNews(loggedKey{Who: who}, now) {
		c.origin.Logger.Warn("a client keeps asking for metadata, and probably cannot reach the advertised address",
			"client", who.ClientID, "host", who.Host, "reached", last.Reached, "advertised", last.Advertised,
			"remedy", UnreachableRemedy)
	}
}

// Close notes the end of the connection. If the client was at fault, errorName and cause say how.
func (c *Conn) Close(errorName string, cause error) {
	defer c.unlist()
	if errorName == "" {
		return
	}
	now := time.Now()
	if !c.listed {
		c.list("", now)
	}
	entry := &Entry{
		At: now, Who: Who{ClipName(c.clientID), c.origin.Host}, Node: c.origin.Node, API: ConnectionAPI,
		Error: errorName, Message: clip(cause.Error(), maxMessageBytes),
	}
	c.recorder.count(ErrorKind{entry.Node, entry.API, entry.Error})
	c.recorder.record(entry)
	for _, r := range entry.refusals() {
		c.noteRefusal(r)
		c.logRefusal(entry.Who, r)
	}
}
