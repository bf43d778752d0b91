package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"tidecast/daemon/cluster"
)

// startDemo runs the demo until the test ends, and then expects Ctrl-C to stop it cleanly.
// The function returned reads the demo's output up to a line that matches, and gives the match.
func startDemo(t *testing.T, input string, args ...string) (await func(pattern string) string) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no Ctrl-C to send")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	command := exec.CommandContext(ctx, "tidecast", append([]string{"demo", "--kafka-port=0", "--listen=127.0.0.1:0"}, args...)...)
	output, err := command.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	command.Dir, command.Stdin, command.Stderr = t.TempDir(), strings.NewReader(input), command.Stdout
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer cancel()
		_ = command.Process.Signal(os.Interrupt) // Wait tells if it had already failed.
		rest, _ := io.ReadAll(output)
		if err := command.Wait(); err != nil {
			t.Errorf("%v after\n%s", err, rest)
		}
	})
	lines := bufio.NewScanner(output)
	return func(pattern string) string {
		t.Helper()
		for wanted := regexp.MustCompile(pattern); lines.Scan(); t.Log(lines.Text()) {
			if match := wanted.FindString(lines.Text()); match != "" {
				return match
			}
		}
		t.Fatalf("no line matches %s", pattern)
		return ""
	}
}

func TestDemoShowsSimulatedStreams(t *testing.T) {
	t.Parallel()
	await := startDemo(t, "")
	page := await(`http://\S+`)
	for _, kind := range []string{"eeg", "meter", "stock"} {
		await("^" + kind + `/.*\d to -?\d`)
	}
	response, err := http.Get(page + "/api/v1/series")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || !strings.Contains(string(body), `"series":"stock/`) {
		t.Errorf("the page lists %s: %v", body, err)
	}
}

func TestDemoFeedsAFileWithItsSettings(t *testing.T) {
	t.Parallel()
	await := startDemo(t, waves(100), "-", "--rate=0", "--horizon=7")
	await(`^a .* 7m `)
	await(`^2 series, 200 readings in, 200 messages out`)
}

func TestDemoBrokerOnlyHasBothTopics(t *testing.T) {
	t.Parallel()
	address := startDemo(t, "", "--broker-only")(`127\.0\.0\.1:\d+`)
	client, err := cluster.Dial(cluster.Config{Brokers: []string{address}})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for _, topic := range []string{"readings", "forecasts"} {
		if _, end, err := client.Offsets(t.Context(), topic, 0); err != nil || end != 0 {
			t.Errorf("%s ends at %d: %v", topic, end, err)
		}
	}
}
