package daemon

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/segmentio/kafka-go"
	"pgregory.net/rapid"
)

func owners(t *rapid.T, assignments kafka.GroupMemberAssignments) (owner map[share]string, load map[string]int) {
	owner, load = map[share]string{}, map[string]int{}
	for id, topics := range assignments {
		load[id] = 0
		for topic, partitions := range topics {
			for _, partition := range partitions {
				if owner[share{topic, partition}] != "" {
					t.Fatalf("%s/%d has two owners", topic, partition)
				}
				owner[share{topic, partition}] = id
				load[id]++
			}
		}
	}
	return owner, load
}

func TestTheBalancerIsEvenAndMovesOnlyWhatMustMove(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var topics []string
		var partitions []kafka.Partition
		for i, count := range rapid.SliceOfN(rapid.IntRange(1, 12), 1, 4).Draw(t, "partitions") {
			topics = append(topics, fmt.Sprint("topic", i))
			for id := range count {
				partitions = append(partitions, kafka.Partition{Topic: topics[i], ID: id})
			}
		}
		ids, assignments := []string{"first"}, kafka.GroupMemberAssignments{}
		for generation := range int32(10) {
			joiner := ""
			if len(ids) > 1 && rapid.Bool().Draw(t, "leave") {
				leaver := rapid.IntRange(0, len(ids)-1).Draw(t, "leaver")
				ids = slices.Delete(ids, leaver, leaver+1)
			} else {
				joiner = fmt.Sprint("member", generation)
				ids = append(ids, joiner)
			}
			var members []kafka.GroupMember
			for _, id := range ids {
				data, _ := json.Marshal(claim{Generation: generation, Owned: assignments[id]})
				members = append(members, kafka.GroupMember{ID: id, Topics: topics, UserData: data})
			}
			before, _ := owners(t, assignments)
			assignments = new(stickyBalancer).AssignGroups(members, partitions)
			after, load := owners(t, assignments)

			loads := slices.Collect(maps.Values(load))
			if len(after) != len(partitions) || slices.Max(loads) > slices.Min(loads)+1 {
				t.Fatalf("uneven or incomplete: %v", assignments)
			}
			for s, was := range before {
				if after[s] != was && after[s] != joiner && slices.Contains(ids, was) {
					t.Fatalf("%v moved from %s to %s for no reason", s, was, after[s])
				}
			}
			if joiner != "" && len(before) > 0 && load[joiner] != len(partitions)/len(ids) {
				t.Fatalf("the newcomer took %d of %d partitions among %d", load[joiner], len(partitions), len(ids))
			}
		}
	})
}

func TestTheBalancerKeepsAMergedTopicWholeAndTrustsTheNewestClaim(t *testing.T) {
	var partitions []kafka.Partition
	for id := range 3 {
		partitions = append(partitions, kafka.Partition{Topic: "source", ID: id}, kafka.Partition{Topic: "keyed", ID: id})
	}
	topics := []string{"source", "keyed"}
	balancer := stickyBalancer{merged: map[string]bool{"source": true}}
	got := balancer.AssignGroups([]kafka.GroupMember{
		{ID: "expelled", Topics: topics, UserData: []byte(`{"generation":1,"owned":{"source":[0,1,2],"keyed":[0,1]}}`)},
		{ID: "present", Topics: topics, UserData: []byte(`{"generation":2,"owned":{"source":[0,1,2],"keyed":[0]}}`)},
	}, partitions)
	if want := "map[expelled:map[keyed:[1 2]] present:map[keyed:[0] source:[0 1 2]]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v; want %s", got, want)
	}
}
