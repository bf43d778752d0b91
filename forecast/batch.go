package forecast

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"tidecast/forecast/detect"
	"tidecast/models"
)

// maxChunk is the most readings in a chunk: few enough for its tasks to stay in a core's cache.
const maxChunk = 4 * models.Batch

// batch spreads the inputs of one call over all cores. It groups them by series and splits that
// order into chunks, each of which goes through four stages on one goroutine:
//
//	cut → predict → judge → encode
//
// Only cut and judge touch a series. When a series spans two chunks, the second waits for the first
// at those two stages and overlaps it at the others, so one hot series uses several cores too.
type batch struct {
	series  []*series // in order of their first input
	arrived []queued
	grouped []queued
	starts  []int
	events  []caused
}

// queued is an input, by its number, with its series.
type queued struct {
	series *series
	input  int
}

// caused is an event with the number of the input that led to it.
type caused struct {
	detect.Event
	input int
}

// chunk is a run of grouped inputs, and holds what came of them.
type chunk struct {
	inputs      []queued
	after       *chunk // the chunk with earlier readings of the first series, if any
	cut, judged sync.WaitGroup

	drafts   []draft
	encoded  []byte
	events   []caused
	failures []Failure
	tally    Tally
}

// draft is a message with the memory that it points to.
type draft struct {
	Message
	anomaly  Anomaly
	forecast Forecast
	input    int
	job      *job // until the draft is finished
}

func (b *batch) add(s *series, input int) {
	if s.queued == 0 {
		b.series = append(b.series, s)
	}
	s.queued++
	b.arrived = append(b.arrived, queued{s, input})
}

// run processes the inputs that were added, and appends the results to out.
func (b *batch) run(e *Engine, inputs []Input, out *Output) {
	b.group()
	cores := runtime.GOMAXPROCS(0)
	chunks := b.split(inputs, cores, out)
	spread(e.stream, len(chunks), func(w *worker, i int) { w.process(chunks[i], inputs, e.source) })
	b.gather(chunks, len(inputs), out)
}

// spread calls do for each of count items, starting them in order, on all cores.
func spread(stream *Stream, count int, do func(w *worker, item int)) {
	var next atomic.Int64
	work := func() {
		w := stream.workers.Get().(*worker)
		defer stream.workers.Put(w)
		for item := int(next.Add(1)) - 1; item < count; item = int(next.Add(1)) - 1 {
			do(w, item)
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}

// group brings each series' inputs together, by a counting sort.
func (b *batch) group() {
	var total int32
	for _, s := range b.series {
		s.cursor = total
		total += s.queued
		s.queued = 0
	}
	b.grouped = resize(b.grouped, int(total))
	for _, q := range b.arrived {
		b.grouped[q.series.cursor] = q
		q.series.cursor++
	}
	b.series, b.arrived = b.series[:0], b.arrived[:0]
}

// split makes chunks that fill the model's groups, yet leave some for each core.
func (b *batch) split(inputs []Input, cores int, out *Output) []*chunk {
	size := min((len(b.grouped)/cores/models.Batch+1)*models.Batch, maxChunk)
	first := len(out.chunks)
	var previous *chunk
	for rest := b.grouped; len(rest) > 0; {
		n := 0
		for modelled := 0; n < len(rest) && modelled < size; n++ {
			if inputs[rest[n].input].Mode != Absorb {
				modelled++
			}
		}
		c := out.newChunk()
		c.inputs, rest = rest[:n], rest[n:]
		if previous != nil && previous.inputs[len(previous.inputs)-1].series == c.inputs[0].series {
			c.after = previous
		}
		c.cut.Add(1)
		c.judged.Add(1)
		previous = c
	}
	return out.chunks[first:]
}

func (o *Output) newChunk() *chunk {
	slot := extend(&o.chunks)
	if *slot == nil {
		*slot = new(chunk)
	}
	c := *slot
	c.after, c.tally = nil, Tally{}
	c.drafts, c.encoded, c.events, c.failures = c.drafts[:0], c.encoded[:0], c.events[:0], c.failures[:0]
	return c
}

// gather appends the chunks' results to out, back in the order of the inputs.
func (b *batch) gather(chunks []*chunk, inputs int, out *Output) {
	b.starts, b.events = resize(b.starts, inputs+1), b.events[:0]
	clear(b.starts)
	b.starts[0] = len(out.Messages)
	for _, c := range chunks {
		for i := range c.drafts {
			b.starts[c.drafts[i].input+1]++
		}
		b.events = append(b.events, c.events...)
		out.Failures = append(out.Failures, c.failures...)
		out.Add(&c.tally)
	}
	for i := range inputs {
		b.starts[i+1] += b.starts[i]
	}
	out.Messages = resize(out.Messages, b.starts[inputs])
	for _, c := range chunks {
		for i := range c.drafts {
			d := &c.drafts[i]
			out.Messages[b.starts[d.input]] = &d.Message
			b.starts[d.input]++
		}
	}
	slices.SortStableFunc(b.events, func(x, y caused) int { return cmp.Compare(x.input, y.input) })
	for _, event := range b.events {
		out.Events = append(out.Events, event.Event)
	}
}

// resize changes a slice's length. What it uncovers is left as it was, so that buffers are reused.
func resize[T any](s []T, n int) []T { return slices.Grow(s, max(n-len(s), 0))[:n] }

// extend resizes a slice by one element, which it returns.
func extend[T any](s *[]T) *T {
	*s = resize(*s, len(*s)+1)
	return &(*s)[len(*s)-1]
}
