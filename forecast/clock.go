package forecast

import (
	"math"
	"slices"
	"time"
)

// eventClock tells an engine's event time by rounds of votes. Each series has one vote a round,
// however fast it reports, and the lower median wins, so none can take the time past the others.
type eventClock struct {
	now   float64 // Unix seconds
	known bool
	round uint32
	votes []float64
	leap  leap
}

// maxVotes ends a round even if no series comes round again.
const maxVotes = 255

// vote counts the time that a series has just reported.
func (c *eventClock) vote(s *series) {
	if s.round == c.round+1 {
		if len(c.votes) == 1 || c.votes[s.vote] == s.seen {
			c.votes[s.vote] = s.seen
			return
		}
		c.decide()
	}
	s.round, s.vote = c.round+1, uint8(len(c.votes))
	if c.votes = append(c.votes, s.seen); len(c.votes) == maxVotes {
		c.decide()
	}
}

func (c *eventClock) decide() {
	slices.Sort(c.votes)
	median := c.votes[(len(c.votes)-1)/2]
	if c.known {
		c.leap.note(c.now, median)
	}
	c.now, c.known = median, true
	c.votes = c.votes[:0]
	c.round++
}

func (c *eventClock) time() time.Time {
	if !c.known {
		return time.Time{}
	}
	seconds, fraction := math.Modf(c.now)
	return time.Unix(int64(seconds), int64(fraction*1e9)).Round(time.Microsecond).UTC()
}

// unixSeconds is precise to a microsecond today and, unlike UnixNano, works in any century.
func unixSeconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }
