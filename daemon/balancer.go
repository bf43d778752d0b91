package daemon

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/segmentio/kafka-go"
)

// claim is what a member tells the group's leader, and anyone who describes the group.
type claim struct {
	Name       string           `json:"name"`
	URL        string           `json:"url,omitempty"`
	Generation int32            `json:"generation"`
	Owned      map[string][]int `json:"owned,omitempty"`
}

// stickyBalancer evens out the partitions and moves no more of them than that takes, since each
// move costs a restore. kafka-go's own balancers deal them all out anew.
type stickyBalancer struct {
	claim atomic.Pointer[claim]
	// merged holds the topics that one member must read whole, to repartition them.
	merged map[string]bool
}

// share is a unit of assignment: a partition, or partition 0 standing for all of a merged topic.
type share struct {
	topic     string
	partition int
}

type member struct {
	kafka.GroupMember
	claim
	// shares lists the partitions by topic, and load counts them.
	shares map[string][]int
	load   int
}

func (m *member) take(s share) {
	m.shares[s.topic] = append(m.shares[s.topic], s.partition)
	m.load++
}

func (m *member) reads(topic string) bool { return slices.Contains(m.Topics, topic) }

func (*stickyBalancer) ProtocolName() string { return "tidecast-sticky" }

func (b *stickyBalancer) UserData() ([]byte, error) { return json.Marshal(b.claim.Load()) }

func (b *stickyBalancer) AssignGroups(group []kafka.GroupMember, partitions []kafka.Partition) kafka.GroupMemberAssignments {
	members := make([]*member, len(group))
	for i := range group {
		members[i] = &member{GroupMember: group[i], shares: map[string][]int{}}
		_ = json.Unmarshal(group[i].UserData, &members[i].claim) // An unreadable claim is an empty one.
	}
	// A member that was expelled still claims what others have taken since, so the newest claim wins.
	slices.SortFunc(members, func(a, b *member) int {
		return cmp.Or(cmp.Compare(b.Generation, a.Generation), cmp.Compare(a.ID, b.ID))
	})
	whole := map[string][]int{}
	var free []share
	for _, p := range partitions {
		whole[p.Topic] = append(whole[p.Topic], p.ID)
		if b.merged[p.Topic] && p.ID != 0 {
			continue
		}
		owns := func(m *member) bool { return m.reads(p.Topic) && slices.Contains(m.Owned[p.Topic], p.ID) }
		if i := slices.IndexFunc(members, owns); i >= 0 {
			members[i].take(share{p.Topic, p.ID})
		} else {
			free = append(free, share{p.Topic, p.ID})
		}
	}
	for _, s := range free {
		if m := leastLoaded(members, s.topic); m != nil {
			m.take(s)
		}
	}
	for moved := true; moved; {
		moved = moveOne(members)
	}
	assignments := kafka.GroupMemberAssignments{}
	for _, m := range members {
		for topic, owned := range m.shares {
			if b.merged[topic] && len(owned) > 0 {
				m.shares[topic] = whole[topic]
			}
		}
		assignments[m.ID] = m.shares
	}
	return assignments
}

func leastLoaded(members []*member, topic string) (least *member) {
	for _, m := range members {
		if m.reads(topic) && (least == nil || cmp.Or(m.load-least.load, len(m.shares[topic])-len(least.shares[topic])) < 0) {
			least = m
		}
	}
	return least
}

// moveOne moves a share from a busy member to one that has at least two fewer, of the topic in which
// they differ most, and reports whether there was one to move.
func moveOne(members []*member) bool {
	busiestFirst := slices.SortedStableFunc(slices.Values(members), func(a, b *member) int { return b.load - a.load })
	for _, from := range busiestFirst {
		var to *member
		var topic string
		widest := 0
		for _, t := range slices.Sorted(maps.Keys(from.shares)) {
			m := leastLoaded(members, t)
			if gap := len(from.shares[t]) - len(m.shares[t]); len(from.shares[t]) > 0 && from.load > m.load+1 && (to == nil || gap > widest) {
				to, topic, widest = m, t, gap
			}
		}
		if to != nil {
			last := len(from.shares[topic]) - 1
			to.take(share{topic, from.shares[topic][last]})
			from.shares[topic], from.load = from.shares[topic][:last], from.load-1
			return true
		}
	}
	return false
}
