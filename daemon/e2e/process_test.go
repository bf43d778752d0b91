//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"tidecast/daemon/internal/rig"
	"tidecast/window"
)

var binary string

func TestMain(m *testing.M) {
	directory, err := os.MkdirTemp("", "tidecast-e2e")
	if err == nil {
		defer os.RemoveAll(directory)
		binary = filepath.Join(directory, "tidecast")
		err = build(binary)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func build(path string, flags ...string) error {
	arguments := append(append([]string{"build", "-o", path}, flags...), "tidecast/cmd/tidecast")
	if output, err := exec.CommandContext(context.Background(), "go", arguments...).CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}

func needApacheKafka(t testing.TB) {
	t.Helper()
	if rig.Home == "" {
		t.Skip("needs Apache Kafka; run it under .ci/kafka with")
	}
}

func writeFile(t testing.TB, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	rig.Must(t, os.WriteFile(path, content, 0o600))
	return path
}

func writeCSV(t testing.TB, readings []window.Reading) string {
	content := []byte("series,time,value\n")
	for _, r := range readings {
		content = fmt.Appendf(content, "%s,%s,%v\n", r.Series, r.Time.Format(time.RFC3339Nano), r.Value)
	}
	return writeFile(t, "readings.csv", content)
}

// writeConfig writes the smallest configuration, with more lines for the stream.
func writeConfig(t testing.TB, k *rig.Kafka, stream string) string {
	return writeFile(t, "config.toml", fmt.Appendf(nil,
		"[kafka]\nbrokers = [\"%s\"]\ngroup = %q\n[output]\ntopic = %q\n[http]\nlisten = \"127.0.0.1:0\"\n[[stream]]\ntopic = %q\n%s\n",
		strings.Join(k.Brokers, `", "`), k.Name, k.Out(), k.In(), stream))
}

// run runs a command to its end and gives each line of its output to take.
func run(t testing.TB, take func(line []byte), program string, arguments ...string) *os.ProcessState {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program, arguments...)
	command.Stderr = &stderr
	stdout, err := command.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, command.Start())
	lines := bufio.NewScanner(stdout)
	lines.Buffer(make([]byte, 1<<20), 1<<20)
	for lines.Scan() {
		take(lines.Bytes())
	}
	if err := command.Wait(); err != nil || lines.Err() != nil {
		t.Fatalf("%s %v: %v, %v\n%s", program, arguments, err, lines.Err(), &stderr)
	}
	return command.ProcessState
}

func discard([]byte) {}

// process is a running daemon.
type process struct {
	t       testing.TB
	command *exec.Cmd
	log     *rig.Log
	exited  chan struct{}
}

func start(t testing.TB, program, config string, environment ...string) *process {
	t.Helper()
	p := &process{t: t, log: rig.NewLog(t), exited: make(chan struct{})}
	p.command = exec.CommandContext(t.Context(), program, "run", "--config", config)
	p.command.Stderr, p.command.Env = p.log, append(os.Environ(), environment...)
	rig.Must(t, p.command.Start())
	go func() {
		defer close(p.exited)
		_ = p.command.Wait() // See wait.
	}()
	t.Cleanup(func() { <-p.exited })
	return p
}

func (p *process) signal(signal syscall.Signal) {
	p.t.Helper()
	if err := p.command.Process.Signal(signal); err != nil {
		p.t.Fatalf("the daemon has ended by itself: %v\n%s", err, p.log)
	}
}

func (p *process) wait() *os.ProcessState {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(rig.Patience):
		p.t.Fatal("the daemon does not exit")
	}
	return p.command.ProcessState
}

func (p *process) kill() *os.ProcessState {
	p.t.Helper()
	p.signal(syscall.SIGKILL)
	return p.wait()
}

func (p *process) stop() *os.ProcessState {
	p.t.Helper()
	p.url() // By then it handles signals.
	p.signal(syscall.SIGTERM)
	state := p.wait()
	if !state.Success() {
		p.t.Fatalf("after SIGTERM: %v\n%s", state, p.log)
	}
	return state
}

var pageAddress = regexp.MustCompile(`page=(\S+)`)

func (p *process) url() string {
	p.t.Helper()
	p.log.Await(p.t, "page=")
	return pageAddress.FindStringSubmatch(p.log.String())[1]
}

func (p *process) metric(prefix string) float64 { return rig.Metric(p.t, p.url(), prefix) }

func (p *process) awaitReady() {
	p.t.Helper()
	rig.Eventually(p.t, "readiness", func() bool { return rig.Get(p.t, p.url()+"/readyz") == "ok\n" })
}
