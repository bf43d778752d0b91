package network

import (
	"tidecast/models/tensor"
	"tidecast/window"
)

const (
	// The recent slots are summed up in blocks, and those in groups.
	blockLength, groupLength = 16, 4
	blocks                   = window.Recent / blockLength
	// lately is the number of slots that the costlier statistics read.
	lately = 160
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
	sums, counts := p.runSums(in.recent, blockLength), p.runSums(in.recentPresent, blockLength)
	lagged := t.New(0, 1)
	if !p.Pool {
		p.correlation = p.autocorrelation(sums, counts)
		lagged = t.Stack(t.Scale(p.correlation.ColSpan(1, correlationsRead).T(), 2), p.variogram())
	}
	var skills [len(window.EchoesRated)]tensor.Tensor
	for i, echo := range window.EchoesRated {
		skills[i] = in.echoTraits.Block(0, window.EchoTraits-1, echo, 1)
	}
	return p.padded(p.summaryWidth(),
		p.levels(sums, counts), p.roughness(), lagged,
		t.Asinh(t.Stack(in.knots, in.borders, in.traits)), in.parted,
		match.miss, match.moveMiss, t.Stack(skills[:]...),
	)
}

// inRuns views a row with a row for each run of the given length.
func inRuns(x tensor.Tensor, length int) tensor.Tensor { return x.Reshape(x.Cols()/length, length) }

// runSums adds up a row in runs of the given length, and returns the sums as a row.
func (p *Pass[T]) runSums(x tensor.Tensor, length int) tensor.Tensor {
	return p.tape.SumAcross(inRuns(x, length)).T()
}

// spanMeans takes sums and counts by block, a row of sums for each statistic. It returns the means
// over the last block, the last group and all, as one row.
func (p *Pass[T]) spanMeans(sums, counts tensor.Tensor) tensor.Tensor {
	t := p.tape
	spans := func(x tensor.Tensor) tensor.Tensor {
		return t.Join(last(x, 1), t.SumAcross(last(x, groupLength)), t.SumAcross(x))
	}
	return p.ratio(spans(sums), spans(counts)).Reshape(1, 3*sums.Rows())
}

// levels says where the values have been, and which are there. It is given their sums and counts by block.
func (p *Pass[T]) levels(sums, counts tensor.Tensor) tensor.Tensor {
	t, in := p.tape, &p.in
	sides := p.runSums(t.Softsign(t.Scale(last(in.recent, lately), 4)), blockLength)
	distances := t.Misfit(inRuns(in.recent, blockLength), p.zero, p.one).T()
	return t.Join(
		t.Asinh(t.Join(last(in.recent, 64), p.ratio(sums, counts))),
		last(in.recentPresent, 8), t.Scale(last(counts, 4), 1.0/blockLength), t.Scale(p.runSums(counts, blocks/4), 4.0/window.Recent),
		t.Scale(p.spanMeans(sides, last(counts, sides.Cols())), 2), p.logSize(p.spanMeans(distances, counts)),
	).T()
}

// roughness describes the moves from slot to slot: their size over time, and their habits.
func (p *Pass[T]) roughness() tensor.Tensor {
	const length = window.Recent - blockLength*groupLength
	t, in := p.tape, &p.in
	byBlock := func(x tensor.Tensor, slots int) tensor.Tensor { return inRuns(last(x, slots), blockLength) }
	paired := p.pairs(last(in.recentPresent, length+1))
	counts := p.runSums(paired, blockLength)
	sizes := t.Misfit(byBlock(in.recent, length), byBlock(earlier(in.recent), length), byBlock(paired, length)).T()
	usual := p.spanMeans(sizes, counts)

	moves := t.SubMul(last(in.recent, lately+1), last(earlier(in.recent), lately+1), last(paired, lately+1))
	relative := t.Asinh(t.Div(moves, t.Shift(usual.Col(1), 0.003)))
	habits := p.spanMeans(t.Join(
		t.Dot(byBlock(moves, lately), byBlock(moves, lately)),
		t.Dot(byBlock(relative, lately), byBlock(earlier(relative), lately)),
		t.SumAcross(t.IfGreater(t.Abs(byBlock(moves, lately)), p.zero, p.one)),
		t.SumAcross(byBlock(relative, lately)),
	).T(), last(counts, lately/blockLength))
	return t.Join(
		last(relative, 22),
		p.logSize(t.Join(
			usual.ColSpan(1, 2), t.Misfit(last(moves, 4), p.zero, t.Const(0.25)), p.ratio(last(sizes, 4), last(counts, 4)),
			earlier(p.ratio(p.runSums(sizes, groupLength), p.runSums(counts, groupLength))), t.Sqrt(habits.ColSpan(0, 3)),
		)),
		t.Scale(last(habits, 9), 2),
	).T()
}

// variogram is the usual size of a move over several slots. It tells a random walk from noise and from a trend.
func (p *Pass[T]) variogram() tensor.Tensor {
	t, in := p.tape, &p.in
	var sizes, counts [len(variogramLags)]tensor.Tensor
	for i, lag := range variogramLags {
		before := func(x tensor.Tensor) tensor.Tensor { return x.ColSpan(window.Recent-lately-lag, lately) }
		both := t.Mul(last(in.recentPresent, lately), before(in.recentPresent))
		sizes[i] = t.Misfit(last(in.recent, lately), before(in.recent), both)
		counts[i] = t.Dot(last(in.recentPresent, lately), before(in.recentPresent))
	}
	return p.logSize(p.ratio(t.Stack(sizes[:]...), t.Stack(counts[:]...)))
}

// autocorrelation returns that of the recent slots less their local mean, as a row from lag 0. The
// biased estimate is a valid kernel, and stays one under a triangular taper to 0.
func (p *Pass[T]) autocorrelation(sums, counts tensor.Tensor) tensor.Tensor {
	t, in := p.tape, &p.in
	// The local mean runs straight between the block borders, each the mean of the two blocks on either side.
	atBorders := func(x tensor.Tensor) tensor.Tensor {
		edge := p.zero.Broadcast(1, 2)
		return t.SumAcross(t.Join(edge, x, edge).Sliding(4))
	}
	borders := p.ratio(atBorders(sums), atBorders(counts))
	share := t.Scale(t.Range(0.5, blockLength), 1.0/blockLength)
	local := t.MulAdd(p.moves(borders.T()).T(), share, borders.RowSpan(0, blocks)).Reshape(1, window.Recent)
	signal := t.Join(t.Softsign(t.Scale(t.SubMul(in.recent, local, in.recentPresent), 0.2)), p.zero.Broadcast(1, correlationLags-1))

	products := t.MatMul(signal.Sliding(window.Recent), signal.ColSpan(0, window.Recent).T()).T()
	taper := t.Affine(t.Range(0, correlationLags), -1.0/correlationLags, 1)
	return t.Mul(p.ratio(products, products.Col(0)), taper)
}
