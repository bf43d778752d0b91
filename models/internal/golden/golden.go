// Package golden gives tests reference results for the GP, the kernels and the flow, which were
// computed by other software. testdata/README.md says how.
package golden

import (
	_ "embed"
	"encoding/json"
	"math"
	"slices"
	"testing"

	"tidecast/models/tensor"
)

//go:embed testdata/gp.json
var file []byte

// Tape is the kind of tape that can match the reference.
type Tape = tensor.Tape[float64]

// Reference is the whole file.
type Reference struct {
	// Data holds inputs x1 and x2 with a row for each point, targets y, and the same for the queries.
	Data map[string]Matrix
	GP   []Regression
	CNF  struct {
		End    float64 `json:"t_end"`
		Steps  int     `json:"rk4_steps"`
		Blocks [][]map[string]Matrix
		Points []FlowPoint
	}
	NGGP struct {
		Regression
		Z        Matrix
		LogSlope Matrix `json:"log_dz_dy"`
		// Loss is the negative log likelihood for each point, and is what the gradients are of.
		Loss       float64
		GradBlocks [][]map[string]Matrix `json:"grad_blocks"`
		// CDF is at the queries' targets. Quantiles has a row for each query and a column for each level.
		CDF, Levels, Quantiles Matrix
	}
}

// Regression is a GP with a constant mean and noise, fitted to Data.
type Regression struct {
	Name, Inputs string
	// LML is the log marginal likelihood. Grad, GradX and GradY are its gradients for Params and Data.
	LML          float64
	Params, Grad map[string]Matrix
	GradX        Matrix `json:"grad_x"`
	GradY        Matrix `json:"grad_y"`
	FirstRow     Matrix `json:"k_row0"`
	// Mean and Variance are of the function at the queries, without noise.
	Mean     Matrix `json:"post_mean"`
	Variance Matrix `json:"post_var"`
	// The log densities are of the queries' targets, one by one and together.
	LogDensity      Matrix  `json:"log_pred"`
	JointLogDensity float64 `json:"log_pred_joint"`
}

// FlowPoint is one value's way through the flow: the first block's field at the start, the exact
// end, and the end by Runge–Kutta.
type FlowPoint struct {
	Context     Matrix
	Y, G0, DG0  float64
	Z           float64
	LogSlope    float64 `json:"log_dz_dy"`
	ZRK4        float64 `json:"z_rk4"`
	LogSlopeRK4 float64 `json:"log_dz_dy_rk4"`
}

// Load reads the reference.
func Load(t *testing.T) (r Reference) {
	t.Helper()
	if err := json.Unmarshal(file, &r); err != nil {
		t.Fatal(err)
	}
	return r
}

// Matrix is numbers by rows. A JSON number reads as one cell, and a flat list as a column.
type Matrix struct {
	Rows   int
	Values []float64
}

// UnmarshalJSON implements json.Unmarshaler.
func (m *Matrix) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		*m = Matrix{1, make([]float64, 1)}
		return json.Unmarshal(data, &m.Values[0])
	}
	var rows []Matrix
	err := json.Unmarshal(data, &rows)
	*m = Matrix{Rows: len(rows)}
	for _, row := range rows {
		m.Values = append(m.Values, row.Values...)
	}
	return err
}

// On returns the matrix as a variable on a tape of one lane.
func (m Matrix) On(tape *Tape) tensor.Tensor {
	x := tape.Variable(m.Rows, len(m.Values)/m.Rows)
	copy(tape.Values(x), m.Values)
	return x
}

// Variables puts each matrix on the tape.
func Variables(tape *Tape, matrices map[string]Matrix) map[string]tensor.Tensor {
	variables := map[string]tensor.Tensor{}
	for name, m := range matrices {
		variables[name] = m.On(tape)
	}
	return variables
}

// Match fails the test unless got is want, within the reference's own accuracy.
func Match(t *testing.T, name string, got []float64, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(g, w float64) bool { return math.Abs(g-w) <= 1e-9*(1+math.Abs(w)) }) {
		t.Errorf("%s\n got %.12g\nwant %.12g", name, got, want)
	}
}

// Matcher returns Match for the tensors of a tape, read by rows.
func Matcher(t *testing.T, tape *Tape) func(name string, got tensor.Tensor, want ...float64) {
	return func(name string, got tensor.Tensor, want ...float64) {
		t.Helper()
		Match(t, name, tape.ToLanes(nil, got), want...)
	}
}
