package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"tidecast": main}) }

// waves is a plain file of two series, a and b, that repeat each half hour.
func waves(minutes int) string {
	var text strings.Builder
	text.WriteString("series,time,value\n")
	for minute := range minutes {
		at := time.Date(2026, 3, 10, 12, minute, 0, 0, time.UTC).Format(time.RFC3339)
		value := 3*math.Sin(2*math.Pi*float64(minute)/30) + float64(minute*minute%7)/10
		fmt.Fprintf(&text, "a,%s,%.3f\nb,%s,%.3f\n", at, 10+value, at, 100-value)
	}
	return text.String()
}

// chaos is a plain file of the logistic map, which a model foretells better once it has learnt the rule.
func chaos(growth float64) string {
	text, value := []byte("series,time,value\n"), 0.3
	for minute := range 2000 {
		value = growth * value * (1 - value)
		text = fmt.Appendf(text, "c,%d,%g\n", 1777881600+60*minute, value)
	}
	return string(text)
}

// TestScripts runs the commands as a user would. Each script finds 100 minutes of waves.csv, and faults.csv.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"chaos": func(ts *testscript.TestScript, _ bool, args []string) {
				growth, err := strconv.ParseFloat(args[1], 64)
				ts.Check(errors.Join(err, os.WriteFile(ts.MkAbs(args[0]), []byte(chaos(growth)), 0o644)))
			},
			"ends-with": func(ts *testscript.TestScript, negated bool, files []string) {
				if strings.HasSuffix(ts.ReadFile(files[0]), ts.ReadFile(files[1])) == negated {
					ts.Fatalf("%s does not end as expected", files[0])
				}
			},
		},
		Setup: func(env *testscript.Env) error {
			return errors.Join(os.WriteFile(env.WorkDir+"/waves.csv", []byte(waves(100)), 0o644),
				os.WriteFile(env.WorkDir+"/faults.csv", []byte(faults()), 0o644))
		},
	})
}

func TestReplayEndsQuietlyWhenStopped(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there are no such signals")
	}
	for want, stop := range map[string]func(*os.Process, io.ReadCloser) error{
		"signal: broken pipe": func(_ *os.Process, output io.ReadCloser) error { return output.Close() },
		"exit status 130": func(process *os.Process, output io.ReadCloser) error {
			if err := process.Signal(os.Interrupt); err != nil {
				return err
			}
			_, err := io.Copy(io.Discard, output)
			return err
		},
	} {
		var complaints strings.Builder
		command := exec.CommandContext(t.Context(), "tidecast", "replay", "-")
		command.Stdin, command.Stderr = strings.NewReader(waves(20_000)), &complaints
		output, err := command.StdoutPipe()
		if err == nil {
			err = command.Start()
		}
		if err == nil {
			_, err = bufio.NewReader(output).ReadString('\n')
		}
		if err == nil {
			err = stop(command.Process, output)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(command.Wait()); got != want || complaints.Len() > 0 {
			t.Errorf("got %s, want %s; it said %q", got, want, &complaints)
		}
	}
}
