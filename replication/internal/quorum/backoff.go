package quorum

import (
	"sync"
	"time"
)

const (
	// An election needs a few round trips, so its timeout is that many times the delay that was seen.
	delaysPerTimeout   = 4
	maxElectionTimeout = 16 * electionTimeout
	// delayHalfLife is how quickly the timeout comes down again.
	delayHalfLife = 4 * time.Second
)

// backoff lengthens the election timeout while the machine or the network is slow. With a fixed timeout, a busy
// machine would give up each election before its votes are in, and be the busier for it.
//
// It goes by the delays that it sees, and not by the number of elections. So a test that kills one leader after
// another still gets a quick election each time.
type backoff struct {
	mu     sync.Mutex
	delay  time.Duration
	seenAt time.Time
}

// note takes in how long a vote took, or how late a timer was.
func (b *backoff) note(delay time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if delay > b.current() {
		b.delay, b.seenAt = min(delay, maxElectionTimeout/delaysPerTimeout), time.Now()
	}
}

func (b *backoff) current() time.Duration { return b.delay >> (time.Since(b.seenAt) / delayHalfLife) }

func (b *backoff) timeout() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return max(electionTimeout, delaysPerTimeout*b.current())
}

// Rest is how long to wait before asking a voter again, after an answer that took so long. On a machine that is too
// busy, every answer is slow. Those who poll then spend most of their time resting, which leaves room for the election.
func Rest(answerTook time.Duration) time.Duration {
	const restsPerAnswer, quickAnswer = 16, 20 * time.Millisecond
	return min(restsPerAnswer*max(answerTook-quickAnswer, 0), maxElectionTimeout)
}
