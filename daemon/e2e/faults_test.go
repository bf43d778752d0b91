//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"tidecast/daemon/internal/rig"
	"tidecast/window"
)

var (
	seed         = flag.Uint64("seed", 1, "seed of the fault suite's readings and faults")
	readingCount = flag.Int("readings", 40_000, "readings in the fault suite")
	faultCount   = flag.Int("faults", 0, "faults in the fault suite; 0 for one of each kind")
	repartition  = flag.Bool("repartition", false, "give the fault suite input with no keys")
)

const (
	faultPartitions = 6
	stepsPerSeries  = 1000
	sessionTimeout  = 2 * time.Second
)

// suite is daemons that take a steady feed while things go wrong around them.
type suite struct {
	t               *testing.T
	k               *rig.Kafka
	random          *rand.Rand
	program, config string
	daemons         []*process
	// inputs are the topics that readings pass through, in order.
	inputs, others []string
	// finishFeed writes the last of the current fault's readings, which are held back for it.
	finishFeed func()
}

type fault struct {
	name    string
	inflict func(*suite)
}

var (
	killUnacknowledged = fault{"kill -9 while writes are refused", (*suite).killUnacknowledged}
	daemonFaults       = []fault{
		{"kill -9", (*suite).kill}, {"freeze", (*suite).freeze}, {"rebalance", (*suite).rebalance}, killUnacknowledged,
	}
	brokerFaults = []fault{{"broker kill", (*suite).killBroker}, {"leader move", (*suite).moveLeaders}}
)

func TestFaults(t *testing.T) {
	if *faultCount > 0 {
		rig.Patience = 15 * time.Minute // A backlog may build up.
	}
	k, kinds := rig.New(t), daemonFaults
	if len(k.Brokers) >= 3 {
		kinds = slices.Concat(kinds, brokerFaults)
	}
	output, alerts := runSuite(t, k, binary, kinds, max(*faultCount, len(kinds)), *readingCount)
	if !output.Sound() || !alerts.Sound() {
		t.Fail()
	}
}

// TestFaultsCatchAnEarlyCommit shows that the suite can fail, with a build that has the fault that
// matters most: it lets an offset be committed before its messages are acknowledged.
func TestFaultsCatchAnEarlyCommit(t *testing.T) {
	original, err := filepath.Abs("../delivery.go")
	rig.Must(t, err)
	source, err := os.ReadFile(original)
	rig.Must(t, err)
	const write = "if err := p.flush(ctx, d.output)"
	if !bytes.Contains(source, []byte(write)) {
		t.Fatalf("%s no longer has the line to move the commit ahead of", original)
	}
	broken := bytes.Replace(source, []byte(write), []byte("p.acknowledge(p.number, d.position)\n"+write), 1)
	overlay, err := json.Marshal(map[string]any{"Replace": map[string]string{original: writeFile(t, "delivery.go", broken)}})
	rig.Must(t, err)
	program := filepath.Join(t.TempDir(), "tidecast")
	rig.Must(t, build(program, "-overlay", writeFile(t, "overlay.json", overlay)))

	if output, _ := runSuite(t, rig.New(t), program, []fault{killUnacknowledged}, 1, 10_000); output.Missing == 0 {
		t.Error("the suite did not notice")
	}
}

func runSuite(t *testing.T, k *rig.Kafka, program string, kinds []fault, faults, readingCount int) (output, alerts rig.Verdict) {
	s := newSuite(t, k, program)
	readings := rig.Readings(*seed, readingCount/stepsPerSeries, stepsPerSeries)
	var messages, events rig.Audit
	alertsFile := filepath.Join(t.TempDir(), "alerts.jsonl")
	run(t, messages.Expect, binary, "replay", "--config", s.config, "--alerts", alertsFile, writeCSV(t, readings))
	replayed, err := os.ReadFile(alertsFile)
	rig.Must(t, err)
	for line := range bytes.Lines(replayed) {
		events.Expect(bytes.TrimSpace(line))
	}
	awaitOutput := k.Follow(k.Out(), func(r *kgo.Record) { messages.Got(r.Value) })
	awaitAlerts := k.Follow(k.Out()+".alerts", func(r *kgo.Record) { events.Got(r.Value) })

	s.daemons = []*process{s.start(), s.start()}
	for _, d := range s.daemons {
		d.awaitReady()
	}
	inflicted := map[string]int{}
	kinds = slices.Clone(kinds)
	for i := range faults {
		if i%len(kinds) == 0 {
			s.random.Shuffle(len(kinds), func(a, b int) { kinds[a], kinds[b] = kinds[b], kinds[a] })
		}
		next := kinds[i%len(kinds)]
		s.during(readings[i*len(readings)/faults:(i+1)*len(readings)/faults], next)
		inflicted[next.name]++
	}
	k.AwaitCommit(s.inputs...)
	for _, d := range s.daemons {
		d.stop()
	}
	awaitOutput()
	awaitAlerts()
	output, alerts = messages.Verdict(), events.Verdict()
	t.Logf("seed %d, %d brokers, faults %v\noutput: %v\nalerts: %v", *seed, len(k.Brokers), inflicted, output, alerts)
	return output, alerts
}

func newSuite(t *testing.T, k *rig.Kafka, program string) *suite {
	s := &suite{t: t, k: k, program: program, random: rand.New(rand.NewPCG(*seed, 1))}
	settings, changelog := "horizon = 4\nquantiles = [0.1, 0.5, 0.9]", k.Changelog()
	s.inputs = []string{k.In()}
	if *repartition {
		keyed := k.Name + "." + k.In() + ".keyed"
		settings, changelog, s.inputs = settings+"\nrepartition = true", keyed+".changelog", append(s.inputs, keyed)
	}
	s.config, s.others = writeConfig(t, k, settings), []string{k.Out(), changelog}
	quorum := strconv.Itoa(len(k.Brokers)/2 + 1)
	k.Create(k.In(), faultPartitions, "min.insync.replicas", quorum)
	k.Create(k.Out(), faultPartitions, "min.insync.replicas", quorum)
	// Compaction comes within seconds, so that restores meet it.
	k.Create(changelog, faultPartitions, "min.insync.replicas", quorum,
		"cleanup.policy", "compact", "segment.ms", "2000", "min.cleanable.dirty.ratio", "0.1")
	return s
}

func (s *suite) start() *process {
	return start(s.t, s.program, s.config, fmt.Sprint("TIDECAST_KAFKA_SESSION_TIMEOUT=", sessionTimeout), "TIDECAST_STATE_SNAPSHOT_INTERVAL=10s")
}

// during feeds readings over a few seconds, and inflicts a fault somewhere in their first half.
func (s *suite) during(readings []window.Reading, f fault) {
	const feeding, pieces = 2 * sessionTimeout, 100
	producer := s.k.Client(kgo.DefaultProduceTopic(s.k.In()))
	defer producer.Close()
	feed := func(records []*kgo.Record) {
		for piece := range slices.Chunk(records, len(readings)/pieces+1) {
			for i := 0; *repartition && i < len(piece); i++ {
				piece[i].Key = nil
			}
			if err := producer.ProduceSync(s.t.Context(), piece...).FirstErr(); err != nil {
				s.t.Error(err)
				return
			}
			time.Sleep(feeding / pieces)
		}
	}
	records, reserve := rig.Records(readings), len(readings)*9/10
	var feeder sync.WaitGroup
	feeder.Go(func() { feed(records[:reserve]) })
	s.finishFeed = sync.OnceFunc(func() {
		feeder.Wait()
		feed(records[reserve:])
	})
	defer s.finishFeed()
	time.Sleep(time.Duration(s.random.Int64N(int64(feeding / 2))))
	if s.k.Fake != nil {
		s.awaitSettledGroup()
	}
	f.inflict(s)
	if s.k.Fake != nil {
		s.k.Fake.Compact()
	}
}

// awaitSettledGroup spares the embedded broker a member that dies while it joins. Unlike Apache Kafka,
// it starts no session timer for such a member, and so never takes its partitions away.
func (s *suite) awaitSettledGroup() {
	rig.Eventually(s.t, "every daemon to be in the group", func() bool {
		groups, err := s.k.Admin.DescribeGroups(s.t.Context(), s.k.Name)
		group := groups[s.k.Name]
		return err == nil && group.State == "Stable" && len(group.Members) == len(s.daemons)
	})
}

func (s *suite) kill() {
	victim := s.random.IntN(len(s.daemons))
	s.daemons[victim].kill()
	s.daemons[victim] = s.start()
}

// freeze makes a zombie: an owner that wakes up to write after its partitions have moved on.
func (s *suite) freeze() {
	victim := s.daemons[s.random.IntN(len(s.daemons))]
	victim.signal(syscall.SIGSTOP)
	time.Sleep(2 * sessionTimeout)
	victim.signal(syscall.SIGCONT)
}

func (s *suite) rebalance() {
	if len(s.daemons) < 3 {
		s.daemons = append(s.daemons, s.start())
		return
	}
	leaver := s.random.IntN(len(s.daemons))
	s.daemons[leaver].stop()
	s.daemons = slices.Delete(s.daemons, leaver, leaver+1)
}

// killUnacknowledged kills every daemon while they hold unwritten messages.
func (s *suite) killUnacknowledged() {
	s.k.Set(s.k.Out(), "max.message.bytes", "64")
	s.finishFeed()
	rig.Eventually(s.t, "a refused write", func() bool {
		stalled := func(d *process) bool { return d.metric(`tidecast_partitions{state="stalled"`) > 0 }
		return slices.ContainsFunc(s.daemons, stalled) || s.k.Lag(s.inputs[len(s.inputs)-1]) == 0
	})
	time.Sleep(sessionTimeout) // Several commits.
	for _, d := range s.daemons {
		d.kill()
	}
	s.k.Set(s.k.Out(), "max.message.bytes", "1048588")
	for i := range s.daemons {
		s.daemons[i] = s.start()
	}
}

func (s *suite) killBroker() {
	broker := strconv.Itoa(s.random.IntN(len(s.k.Brokers)))
	run(s.t, discard, "../../.ci/kafka", "kill", broker)
	time.Sleep(3 * sessionTimeout) // Long enough for the others to take over.
	run(s.t, discard, "../../.ci/kafka", "revive", broker)
	rig.Eventually(s.t, "all replicas to be in sync", func() bool {
		topics, err := s.k.Admin.ListTopicsWithInternal(s.t.Context())
		inSync := err == nil
		topics.EachPartition(func(p kadm.PartitionDetail) { inSync = inSync && len(p.ISR) == len(p.Replicas) })
		return inSync
	})
}

// moveLeaders rotates the replicas of every partition in use, and elects the new first ones.
func (s *suite) moveLeaders() {
	ctx := s.t.Context()
	topics, err := s.k.Admin.ListTopics(ctx, slices.Concat(s.inputs, s.others)...)
	rig.Must(s.t, err)
	var rotation kadm.AlterPartitionAssignmentsReq
	topics.EachPartition(func(p kadm.PartitionDetail) {
		next := slices.Index(p.Replicas, p.Leader) + 1
		rotation.Assign(p.Topic, p.Partition, slices.Concat(p.Replicas[next:], p.Replicas[:next]))
	})
	rig.Eventually(s.t, "new leaders", func() bool {
		if _, err := s.k.Admin.AlterPartitionAssignments(ctx, rotation); err != nil {
			return false
		}
		_, _ = s.k.Admin.ElectLeaders(ctx, kadm.ElectPreferredReplica, topics.TopicsSet()) // What counts is the outcome.
		now, err := s.k.Admin.ListTopics(ctx, slices.Collect(maps.Keys(topics))...)
		moved := err == nil
		now.EachPartition(func(p kadm.PartitionDetail) { moved = moved && p.Leader == rotation[p.Topic][p.Partition][0] })
		return moved
	})
}
