package daemon

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"tidecast/daemon/config"
	"tidecast/daemon/internal/rig"
	"tidecast/window"
)

// strand makes a stale owner of the group's one member. Its heartbeats are answered but not counted,
// so it is expelled and works on, as after a freeze, until the returned function is called.
func strand(t *testing.T, k *rig.Kafka) (tell func()) {
	t.Helper()
	groups, err := k.Admin.DescribeGroups(t.Context(), k.Name)
	rig.Must(t, err)
	member := groups[k.Name].Members[0].MemberID
	var told atomic.Bool
	k.Fake.ControlKey(kmsg.Heartbeat.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if heartbeat, ok := request.(*kmsg.HeartbeatRequest); !ok || heartbeat.MemberID != member || told.Load() {
			return nil, nil, false
		}
		k.Fake.KeepControl()
		return request.ResponseKind(), nil, true
	})
	rig.Eventually(t, "the expulsion", func() bool {
		groups, err := k.Admin.DescribeGroups(t.Context(), k.Name)
		return err == nil && len(groups[k.Name].Members) == 0
	})
	return func() { told.Store(true) }
}

func configWith(k *rig.Kafka, change func(*config.Stream)) *config.Config {
	cfg := testConfig(k)
	change(&cfg.Streams[0])
	return cfg
}

// awaitAlertsOrRefusal waits until a stale owner has done all that it can about its first alerts.
func (i *instance) awaitAlertsOrRefusal() {
	i.t.Helper()
	rig.Eventually(i.t, "the stale owner's attempt", func() bool {
		p := i.Partitions()[0]
		return p.Problem != "" || i.metric("tidecast_incidents_total") > 0 && p.Lag == 0
	})
}

func TestAStaleOwnerAnnouncesNothing(t *testing.T) {
	k, cfg := setUp(t, rig.NewFake, 1)
	readings := rig.Readings(1, 4, 40)
	stale := runThrough(t, k, configWith(k, func(s *config.Stream) { s.SilentSteps = 3 }), rig.Records(readings[:80]))
	strand(t, k)
	runThrough(t, k, cfg, nil)
	k.Produce(rig.Records(slices.DeleteFunc(readings[80:], func(r window.Reading) bool { return r.Series == "meter-0" }))...)
	stale.awaitAlertsOrRefusal()
	if alerts := readAlerts(t, k); len(alerts) > 0 || stale.metric("tidecast_incidents_total") != 1 {
		t.Errorf("it was to see one silence and keep it to itself; the alerts are %v", alerts)
	}
}

func TestAnIncidentIsClosedThoughAStaleOwnersSnapshotHidesIt(t *testing.T) {
	k, cfg := setUp(t, rig.NewFake, 1)
	readings := rig.Readings(3, 1, midIncident+1)
	stale := runThrough(t, k, configWith(k, func(s *config.Stream) { s.MinDeviation = 1e6 }), rig.Records(readings[:100]))
	strand(t, k)
	successor := runThrough(t, k, cfg, nil)
	k.Produce(rig.Records(readings[100:midIncident])...)
	k.AwaitCommit(k.In())
	successor.crash()
	k.Produce(rig.Records(readings[midIncident:])...)
	rig.Eventually(t, "the stale owner to catch up", func() bool { return stale.Partitions()[0].Offset > midIncident })
	stale.stop()
	k.Fake.Compact()
	runThrough(t, k, cfg, nil).stop()
	requireOneClosedIncident(t, k)
}

func TestAStaleOwnersLateRecordClosesNothingTwice(t *testing.T) {
	k, cfg := setUp(t, rig.NewFake, 1)
	readings := rig.Readings(3, 1, 400)
	stale := runThrough(t, k, cfg, rig.Records(readings[:100]))
	strand(t, k)
	successor := runThrough(t, k, cfg, nil)
	k.Produce(rig.Records(readings[100:midIncident])...)
	stale.awaitAlertsOrRefusal()
	stale.crash()
	k.Produce(rig.Records(readings[midIncident:])...)
	k.AwaitCommit(k.In())
	successor.stop()
	runThrough(t, k, cfg, nil).stop()
	if _, alerts := audit(t, k, cfg, 0, readings); !alerts.Sound() || alerts.Duplicates > 0 {
		t.Errorf("alerts: %v", alerts)
	}
}

func TestAnOwnerThatMissedAGenerationRestores(t *testing.T) {
	k, cfg := setUp(t, rig.NewFake, 1)
	readings := rig.Readings(4, 2, 20)
	runThrough(t, k, cfg, rig.Records(readings[:30]))
	tell := strand(t, k)
	successor := runThrough(t, k, configWith(k, func(s *config.Stream) { s.SilentAfter = time.Millisecond }), nil)
	rig.Eventually(t, "the silence", func() bool { return len(readAlerts(t, k)) > 0 })
	successor.crash()
	tell()
	k.Produce(rig.Records(readings[30:])...)
	k.AwaitCommit(k.In())
	requireOneClosedIncident(t, k)
}
