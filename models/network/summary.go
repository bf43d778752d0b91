package network

import (
	"tidecast/models/tensor"
	"tidecast/window"
)

const (
	// The recent slots are summed up in blocks, and those in groups.
	blockLength, groupLength = 16, 4
	blocks                   = window.Recent / blockLength
	// correlationLags is the length of the window's autocorrelation, of which the trunk reads the start.
	correlationLags, correlationsRead = 64, 42
)

var variogramLags = [...]int{2, 4, 8, 16, 32, 64}

// summaryWidth is the length of the trunk's input. A neural process goes without the statistics
// that compare slots far apart.
func (a Architecture) summaryWidth() int {
	const plain = 272
	if a.Pool {
		return plain
	}
	return plain + correlationsRead + len(variogramLags)
}

// summarise describes the window to the trunk, as a column.
func (p *Pass[T]) summarise(match echoMatch) tensor.Tensor {
	t, in := p.tape, &p.in
	lagged := t.New(0, 1)
	if !p.Pool {
		p.correlation = p.autocorrelation()
		lagged = t.Stack(t.Scale(p.correlation.ColSpan(1, correlationsRead).T(), 2), p.variogram())
	}
	mark := t.Mark()
	var skills [len(window.EchoesRated)]tensor.Tensor
	for i, echo := range window.EchoesRated {
		skills[i] = in.echoTraits.Block(0, window.EchoTraits-1, echo, 1)
	}
	return t.Keep(mark, p.padded(p.summaryWidth(),
		p.levels(), p.roughness(), lagged,
		t.Asinh(t.Stack(in.knots, in.borders, in.traits)), in.parted,
		match.miss, match.moveMiss, t.Stack(skills[:]...),
	))
}

// blockSums adds up a row in runs of the given length, and returns the sums as a row.
func (p *Pass[T]) blockSums(x tensor.Tensor, length int) tensor.Tensor {
	return p.tape.SumAcross(x.Reshape(x.Cols()/length, length)).T()
}

// spans adds up block sums over the last block, the last group, and all.
func (p *Pass[T]) spans(sums tensor.Tensor) tensor.Tensor {
	return p.tape.Join(last(sums, 1), p.tape.SumAcross(last(sums, groupLength)), p.tape.SumAcross(sums))
}

// levels says where the values have been, and which are there.
func (p *Pass[T]) levels() tensor.Tensor {
	t, in := p.tape, &p.in
	mark := t.Mark()
	counts := p.blockSums(in.recentPresent, blockLength)
	spanMeans := func(x tensor.Tensor) tensor.Tensor {
		return p.ratio(p.spans(p.blockSums(x, blockLength)), p.spans(counts))
	}
	return t.Keep(mark, t.Join(
		t.Asinh(t.Join(last(in.recent, 64), p.ratio(p.blockSums(in.recent, blockLength), counts))),
		last(in.recentPresent, 8), t.Scale(last(counts, 4), 1.0/blockLength), t.Scale(p.blockSums(counts, blocks/4), 4.0/window.Recent),
		t.Scale(spanMeans(t.Softsign(t.Scale(in.recent, 4))), 2), p.logSize(spanMeans(t.Abs(in.recent))),
	).T())
}

// roughness describes the moves from slot to slot: their size over time, and their habits.
func (p *Pass[T]) roughness() tensor.Tensor {
	t, in := p.tape, &p.in
	mark := t.Mark()
	paired := t.Join(p.zero, p.pairs(in.recentPresent))
	moves := t.Mul(t.Join(p.zero, p.moves(in.recent)), paired)
	sizes := t.Abs(moves)
	sums, counts := p.blockSums(sizes, blockLength), p.blockSums(paired, blockLength)
	spanCounts := p.spans(counts)
	spanMeans := func(x tensor.Tensor) tensor.Tensor { return p.ratio(p.spans(p.blockSums(x, blockLength)), spanCounts) }
	usual := p.ratio(p.spans(sums), spanCounts)
	relative := t.Asinh(t.Div(moves, t.Shift(usual.Col(1), 0.003)))
	following := t.Join(p.zero, p.pairs(relative))
	return t.Keep(mark, t.Join(
		last(relative, 22),
		p.logSize(t.Join(
			usual.ColSpan(1, 2), t.Scale(t.SumAcross(last(sizes, 4)), 0.25), p.ratio(last(sums, 4), last(counts, 4)),
			p.ratio(p.blockSums(sums, groupLength), p.blockSums(counts, groupLength)).ColSpan(0, blocks/groupLength-1),
			t.Sqrt(spanMeans(t.Mul(moves, moves))),
		)),
		t.Scale(t.Join(spanMeans(following), spanMeans(t.IfGreater(sizes, p.zero, p.one)), spanMeans(relative)), 2),
	).T())
}

// variogram is the usual size of a move over several slots. It tells a random walk from noise and from a trend.
func (p *Pass[T]) variogram() tensor.Tensor {
	const length = 192
	t, in := p.tape, &p.in
	var sizes [len(variogramLags)]tensor.Tensor
	for i, lag := range variogramLags {
		mark := t.Mark()
		earlier := func(x tensor.Tensor) tensor.Tensor { return x.ColSpan(window.Recent-length-lag, length) }
		both := t.Mul(last(in.recentPresent, length), earlier(in.recentPresent))
		distances := t.Mul(t.Distance(last(in.recent, length), earlier(in.recent)), both)
		total := func(x tensor.Tensor) tensor.Tensor { return t.Sum(x.Reshape(8, length/8)) }
		sizes[i] = t.Keep(mark, p.ratio(total(distances), total(both)))
	}
	return p.logSize(t.Stack(sizes[:]...))
}

// autocorrelation returns that of the recent slots less their local mean, as a row from lag 0. The
// biased estimate is a valid kernel, and stays one under a triangular taper to 0.
func (p *Pass[T]) autocorrelation() tensor.Tensor {
	t, in := p.tape, &p.in
	mark := t.Mark()
	// The local mean runs straight between the block borders, each the mean of the two blocks on either side.
	atBorders := func(x tensor.Tensor) tensor.Tensor {
		edge := p.zero.Broadcast(1, 2)
		return t.SumAcross(t.Join(edge, p.blockSums(x, blockLength), edge).Sliding(4))
	}
	borders := p.ratio(atBorders(in.recent), atBorders(in.recentPresent))
	share := t.Scale(t.Range(0.5, blockLength), 1.0/blockLength)
	local := t.MulAdd(p.moves(borders.T()).T(), share, borders.RowSpan(0, blocks)).Reshape(1, window.Recent)
	signal := t.Mul(t.Softsign(t.Scale(t.Sub(in.recent, local), 0.2)), in.recentPresent)

	products := t.MatMul(t.Join(signal, p.zero.Broadcast(1, correlationLags-1)).Sliding(window.Recent), signal.T()).T()
	taper := t.Affine(t.Range(0, correlationLags), -1.0/correlationLags, 1)
	return t.Keep(mark, t.Mul(p.ratio(products, products.Col(0)), taper))
}
