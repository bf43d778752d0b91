package naming

import "tidecast/models/tensor"

// faint is less than any nearness that matters.
const faint = 1e-4

// nearness is 1 at a cosine of 7/8. It falls as a power of the distance, so the nearest neighbours
// count most whether they are close or far.
func nearness(t *Tape, cosines tensor.Tensor) tensor.Tensor {
	const softness = 0.05
	x := t.Div(t.Const(0.125+softness), t.Affine(cosines, -1, 1+softness))
	x = t.Mul(x, x)
	return t.Mul(x, x)
}

// graph links an episode's nodes to their neighbours. The nodes are the names' means, and then the
// unlabelled incidents. Each field has a column for each node.
type graph struct {
	nodes tensor.Tensor
	// crowding tells how near the other nodes are.
	crowding tensor.Tensor
	// say is less for a node in a crowd, so that a dense kind does not swallow a sparse one.
	say tensor.Tensor
	// links averages a row over each node's neighbours.
	links tensor.Tensor
}

func newGraph(t *Tape, e *Episode) graph {
	const balancings = 2
	nodes := t.Join(unit(t, e.Means), e.Pool)
	mass := t.Join(t.Const(1).Broadcast(1, e.Means.Cols()), e.Mass)
	// Turning the diagonal's cosines to −1 keeps a node from being its own neighbour.
	near := nearness(t, t.AddDiagonal(t.MatMul(nodes.T(), nodes), t.Const(-2)))
	crowding := t.Shift(t.MatMul(mass, near), faint)
	// Sinkhorn's scaling, after which each node gives about as much as it takes.
	scale := t.Div(t.Const(1), t.Sqrt(crowding))
	for range balancings {
		scale = t.Sqrt(t.Div(scale, t.Shift(t.MatMul(t.Mul(scale, mass), near), faint)))
	}
	say := t.Mul(scale, mass)
	links := t.Mul(near, say.T())
	return graph{nodes, crowding, say, t.Div(links, t.Shift(t.SumDown(links), faint))}
}

// reach has a row for each name: how much of it arrives at each node along chains of neighbours.
func (g graph) reach(t *Tape, names int) tensor.Tensor {
	const hops, kept = 12, 0.9
	sources := withMeans(t, t.Const(0).Broadcast(names, g.nodes.Cols()-names))
	reach := sources
	for range hops {
		reach = t.MulAdd(t.MatMul(reach, g.links), t.Const(kept), sources)
	}
	return t.Shift(reach, faint)
}

// withMeans extends the names' claims on the unlabelled incidents to all nodes: each has its own mean.
func withMeans(t *Tape, claims tensor.Tensor) tensor.Tensor {
	names := claims.Rows()
	return t.Join(t.AddDiagonal(t.Const(0).Broadcast(names, names), t.Const(1)), claims)
}
