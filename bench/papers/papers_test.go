package main

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"

	"tidecast/models/gp"
	"tidecast/models/tensor"
	"tidecast/models/vector"
)

func newStudy(tb testing.TB) *study {
	tb.Helper()
	return &study{Data: tb.TempDir(), Out: tb.TempDir(), Seed: 1, results: io.Discard, progress: io.Discard}
}

// The true model would score an MSE of 0.01 and NLLs of −0.88.
func TestShortSinesRun(t *testing.T) {
	if vector.InstructionSet() == "portable" {
		t.Skip("too slow without vector instructions")
	}
	s := newStudy(t)
	m, err := s.trainDeepGP("sines", nggp, nnLinear, 1000, standardNoise.training)
	if err != nil {
		t.Fatal(err)
	}
	got := s.score(m, "sines", 4*vector.Lanes, standardNoise.testing(5))
	t.Logf("%+v", got)
	if !(got.mse < 0.05 && -0.92 < got.joint && got.joint < -0.6 && got.joint < got.heldOut && got.heldOut < -0.2) {
		t.Errorf("scores are %+v, want MSE under 0.05, joint NLL from -0.92 to -0.6, and held-out NLL between that and -0.2", got)
	}
}

// BenchmarkSinesTraining times a whole training, because the flow takes more steps as it learns.
func BenchmarkSinesTraining(b *testing.B) {
	s := newStudy(b)
	for b.Loop() {
		if _, err := s.trainDeepGP("sines", nggp, spectral, sinesSteps, standardNoise.training); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*sinesSteps*vector.Lanes)/b.Elapsed().Seconds(), "tasks/s")
}

func TestTilesGiveTheLossAndGradientOfTheWholeTable(t *testing.T) {
	const rows = 70 // two whole tiles and a part
	random, table := rand.New(rand.NewPCG(1, 0)), mat.NewDense(rows, 3, nil)
	table.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, table)
	r := newRegression(table)
	m := r.model
	m.stack([]int{2, 1}, m.linear(), m.rbf(1), m.rational(1, 0.5))
	tape := tensor.NewTape[float64](1)
	untiled := func(weights []float64) float64 {
		tape.Reset(weights, nil)
		x := inputs(tape, r.x, 0, rows)
		covariance := tape.AddDiagonal(m.kernel(tape).Covariance(tape, x, x), m.noise(tape))
		return -tape.Values(gp.Condition(tape, covariance, tape.Column(r.y...)).LogLikelihood())[0] / rows
	}
	weights, gradients := tensor.Initial[float64](&m.layout, random), make([]float64, m.layout.Size)
	loss := r.loss(nil, weights, gradients)
	if want := untiled(weights); !scalar.EqualWithinAbs(loss, want, 1e-10) {
		t.Errorf("loss is %v, want %v", loss, want)
	}
	if want := fd.Gradient(nil, untiled, weights, &fd.Settings{Formula: fd.Central}); !floats.EqualApprox(gradients, want, 1e-6) {
		t.Errorf("gradient\n got %.4g\nwant %.4g", gradients, want)
	}
}

func TestResumedTrainingEndsWhereAnUnbrokenOneDoes(t *testing.T) {
	var layout tensor.Layout
	layout.Add("w", 1, 1, tensor.Uniform(1))
	var calls int
	run := func(s *study, steps int) []float64 {
		s.Full = true
		weights, err := train(s, "bowl", &layout, plan{steps: steps, rate: 0.1}, func(random *rand.Rand, weights, gradients []float64) float64 {
			calls++
			gradients[0] = weights[0] - random.Float64()
			return 0
		})
		if err != nil {
			t.Fatal(err)
		}
		return weights
	}
	interrupted := newStudy(t)
	run(interrupted, 4)
	got := run(interrupted, 10)
	if calls != 10 {
		t.Errorf("%d steps were taken, want 10", calls)
	}
	if want := run(newStudy(t), 10); !slices.Equal(got, want) {
		t.Errorf("resumed weights are %v, want %v", got, want)
	}
}

func TestBadDataIsNamed(t *testing.T) {
	for _, c := range []struct{ experiment, file, content, want string }{
		{"yacht", "uci/other.csv", "", "yacht.csv"},
		{"yacht", "uci/yacht.csv", "x1,y\n1,2\n", "at least 20 rows"},
		{"yacht", "uci/yacht.csv", "x1,y\n" + strings.Repeat("1,2\n", 30) + "1,two\n", "row 32"},
		{"airline", "airline.csv.gz", "series,time,value\nflights,1949-01-01T00:00:00Z,1\n", `0 readings of series "passengers"`},
		{"power", "power-household.csv.gz", "series,time,value\nSub_metering_3,2007-01-01T00:00:00Z,1\n", "0 whole days"},
	} {
		s := newStudy(t)
		s.Only = []string{c.experiment}
		path := filepath.Join(s.Data, c.file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(c.content), 0o600)); err != nil {
			t.Fatal(err)
		}
		if err := s.run(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: error is %v, want one with %q", c.file, err, c.want)
		}
	}
}

func TestAFailedClaimFailsTheRun(t *testing.T) {
	s := newStudy(t)
	s.claim(false, "pigs fly")
	if err := s.run(); err == nil || !strings.Contains(err.Error(), "pigs fly") {
		t.Errorf("error is %v, want the claim", err)
	}
}
