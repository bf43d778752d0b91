//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"tidecast/daemon/internal/rig"
)

func TestKcatReadsWhatReplayPrints(t *testing.T) {
	needApacheKafka(t)
	for name, connect := range map[string]func(testing.TB) *rig.Kafka{"Apache Kafka": rig.New, "embedded broker": rig.NewFake} {
		t.Run(name, func(t *testing.T) {
			k := connect(t)
			k.Create(k.In(), 4)
			config, file := writeConfig(t, k, ""), writeCSV(t, rig.Readings(1, 10, 400))
			run(t, discard, binary, "feed", "--config", config, file)
			d := start(t, binary, config)
			k.AwaitCommit(k.In())
			d.stop()

			var audit rig.Audit
			run(t, audit.Expect, binary, "replay", file)
			run(t, audit.Got, "kcat", "-C", "-e", "-q", "-b", k.Brokers[0], "-t", k.Out())
			if verdict := audit.Verdict(); verdict != (rig.Verdict{Expected: 4000}) {
				t.Error(verdict)
			}
		})
	}
}

func TestSIGTERMInMidBacklogRepeatsNothing(t *testing.T) {
	k := rig.New(t)
	k.Create(k.In(), 2)
	readings := rig.Readings(2, 50, 800)
	config := writeConfig(t, k, "horizon = 2")
	k.Produce(rig.Records(readings)...)
	d := start(t, binary, config)
	rig.Eventually(t, "a first message", func() bool { return d.metric("tidecast_messages_total") > 0 })
	d.stop()
	t.Logf("stopped with %d records to go", k.Lag(k.In()))
	start(t, binary, config)
	k.AwaitCommit(k.In())

	var audit rig.Audit
	run(t, audit.Expect, binary, "replay", "--config", config, writeCSV(t, readings))
	for _, record := range k.Read(k.Out()) {
		audit.Got(record.Value)
	}
	if verdict := audit.Verdict(); verdict != (rig.Verdict{Expected: len(readings)}) {
		t.Error(verdict)
	}
}

func TestSIGHUPTakesUpANewModelButNotABadOne(t *testing.T) {
	shipped := func(name string) []byte {
		content, err := os.ReadFile("../../models/embedded/" + name + ".safetensors")
		rig.Must(t, err)
		return content
	}
	k := rig.New(t)
	k.Create(k.In(), 1)
	path := writeFile(t, "model.safetensors", shipped("nggp"))
	d := start(t, binary, writeConfig(t, k, ""), "TIDECAST_STREAM_MODEL="+path)
	records := rig.Records(rig.Readings(3, 1, 300))
	k.Produce(records[:100]...)
	k.AwaitCommit(k.In())
	for i, swap := range []struct {
		content []byte
		says    string
	}{{shipped("cnp")[:1000], "keeping the old model"}, {shipped("cnp"), "loaded model"}} {
		rig.Must(t, os.WriteFile(path, swap.content, 0o600))
		d.signal(syscall.SIGHUP)
		d.log.Await(t, swap.says)
		k.Produce(records[100*(i+1) : 100*(i+2)]...)
		k.AwaitCommit(k.In())
	}

	var models []string
	for i, record := range k.Read(k.Out()) {
		var message struct{ Model, Status string }
		rig.Must(t, json.Unmarshal(record.Value, &message))
		kind, _, _ := strings.Cut(message.Model, "-")
		if models = append(models, kind); i >= 99 && message.Status != "ok" {
			t.Errorf("message %d has the status %s", i, message.Status)
		}
	}
	if want := slices.Concat(slices.Repeat([]string{"nggp"}, 200), slices.Repeat([]string{"cnp"}, 100)); !slices.Equal(models, want) {
		t.Errorf("the messages name the models %v", models)
	}
}
