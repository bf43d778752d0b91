package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"tidecast/daemon/changelog"
	"tidecast/daemon/repartition"
	"tidecast/forecast"
	"tidecast/forecast/detect"
	"tidecast/ingest"
	"tidecast/ingest/consume"
	"tidecast/sink/produce"
	"tidecast/window"
)

// fetchWait is how long a fetch may wait. A record ends the wait at once, so it costs no latency.
const fetchWait = 5 * time.Second

// partition owns the series of one input partition. Four goroutines read, compute, publish and settle;
// each waits for the next, so a slow broker slows the reading and nothing piles up. All fields but
// the channel and the pool are the second one's.
type partition struct {
	*worker
	forecaster *forecast.Stream
	engine     *forecast.Engine
	decoder    *ingest.Decoder
	ledger     *changelog.Ledger
	watchdog   detect.Watchdog

	// mark is at the first record that is not wholly in the engine, and seen is up to the last decoded.
	mark *changelog.Mark
	seen repartition.Seen
	// published is the offset that was committed when we took over. Records before it are replayed
	// for their effect on the state alone.
	published int64
	// fresh is set if there was no state to restore.
	fresh      bool
	checkpoint changelog.Checkpoint
	// Wall times: of the restore's start, the last checkpoint and the last refresh of the pager.
	began, checkpointed, refreshed time.Time
	// unpaged holds the series with an open incident that was too old to page.
	unpaged map[string]bool

	// next is being filled, and spare holds deliveries that have been written.
	next       *delivery
	spare      sync.Pool
	deliveries chan *delivery
	keys       keyEvidence

	readings []window.Reading
	inputs   []forecast.Input
	scratch  []byte
}

func runPartition(ctx context.Context, w *worker) error {
	decoder, err := w.stream.newDecoder()
	if err != nil {
		return err
	}
	p := &partition{
		worker: w, decoder: decoder, forecaster: w.stream.forecaster.Load(), began: time.Now(), unpaged: map[string]bool{},
		next: w.stream.newDelivery(), spare: sync.Pool{New: func() any { return w.stream.newDelivery() }}, deliveries: make(chan *delivery),
	}
	name := fmt.Sprintf("%s/%d", w.stream.Name, w.number)
	p.engine, p.watchdog = forecast.NewEngine(p.forecaster, name), detect.Watchdog{Name: name, After: w.stream.SilentAfter}
	defer w.stream.daemon.server.ForgetSilence(name)

	stages, ctx := errgroup.WithContext(ctx)
	reading, stopReading := w.untilStopping(ctx)
	defer stopReading()
	if err := p.restore(reading); err != nil {
		return err
	}
	pages, start := make(chan *consume.Page), p.mark.Position
	stages.Go(func() error { return unlessDone(reading, p.read(reading, start, pages)) })
	unsettled := make(chan *delivery, mostUnsettled)
	defer func() { p.group.inFlight.Release(int64(len(unsettled))) }()
	stages.Go(func() error { return p.publishAll(ctx, unsettled) })
	stages.Go(func() error { return p.settleAll(ctx, unsettled) })
	stages.Go(func() error {
		defer close(p.deliveries)
		if err := unlessDone(reading, p.compute(ctx, reading, pages)); err != nil {
			return err
		}
		return p.saveAll(ctx)
	})
	return stages.Wait()
}

// unlessDone drops the error of a stage that was asked to end, so that the others may finish.
func unlessDone(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (p *partition) read(ctx context.Context, offset int64, pages chan<- *consume.Page) error {
	for {
		page, err := p.fetchInput(ctx, p.number, offset, fetchWait)
		if err != nil {
			return err
		}
		if page.Next == offset {
			page.Release()
			continue
		}
		offset = page.Next
		select {
		case pages <- page:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// compute takes no more records once reading has ended, but finishes its batch unless ctx has too.
func (p *partition) compute(ctx, reading context.Context, pages <-chan *consume.Page) error {
	ticker := time.NewTicker(min(time.Second, p.stream.daemon.config.State.SnapshotInterval))
	defer ticker.Stop()
	err := p.tend(ctx)
	for err == nil {
		select {
		case page := <-pages:
			err = p.take(ctx, reading, page)
			page.Release()
		case <-ticker.C:
			err = p.tend(ctx)
		case <-reading.Done():
			err = reading.Err()
		}
	}
	return err
}

// take runs a page through the engine, a batch at a time.
func (p *partition) take(ctx, reading context.Context, page *consume.Page) error {
	fetched, size := time.Now(), p.forecaster.BatchSize()
	p.heard(page.Next, fetched)
	for records, last := page.Records, false; !last; {
		err := reading.Err()
		if err != nil {
			return err
		}
		if records, err = p.gather(reading, records, size); err != nil {
			return err
		}
		end := &changelog.Mark{Position: page.Next, Seen: maps.Clone(p.seen)}
		if last = len(records) == 0; !last {
			end.Position = records[0].Offset
		}
		// One record may hold more readings than the engine should take at once.
		inputs := p.inputs
		for parts := max(len(inputs)/size, 1); parts > 0; parts-- {
			n := len(inputs) / parts
			if err := p.process(ctx, inputs[:n], end, parts == 1, fetched); err != nil {
				return err
			}
			inputs = inputs[n:]
		}
	}
	return nil
}

// gather decodes records into p.inputs until there are enough, and returns the rest.
func (p *partition) gather(ctx context.Context, records []consume.Record, enough int) ([]consume.Record, error) {
	s := p.stream
	checkKeys := s.Repartition == nil && !s.Repartitioned() && s.input.Partitions > 1
	alone, strays := len(p.group.balancer.claim.Load().Owned[p.topic]) == 1, p.keys.strays
	var newRecords, newReadings, empty int
	for p.inputs = p.inputs[:0]; len(records) > 0 && len(p.inputs) < enough; records = records[1:] {
		record, mode := &records[0], forecast.Publish
		refusal, err := p.decodeInput(ctx, record)
		switch {
		case err != nil:
			return nil, err
		case record.Offset < p.published:
			mode = forecast.Recover
		case refusal != nil:
			p.deadLetter(p.next.deadLetters, p.number, record, refusal)
			newRecords++
		case len(p.readings) == 0:
			newRecords, empty = newRecords+1, empty+1
		default:
			newRecords, newReadings = newRecords+1, newReadings+len(p.readings)
		}
		for i := range p.readings {
			p.inputs = append(p.inputs, forecast.Input{Reading: p.readings[i], Origin: forecast.Origin{Offset: record.Offset, Index: i}, Mode: mode})
			if checkKeys {
				s.keys.observe(&p.keys, p.readings[i].Series, record.Key, p.number, alone)
			}
		}
	}
	if !s.Repartitioned() { // Otherwise the merger has counted them.
		s.metrics.Records.Add(float64(newRecords))
		s.metrics.Readings.Add(float64(newReadings))
		s.metrics.Dropped(droppedEmpty).Add(float64(empty))
	}
	if p.keys.strays > strays {
		// A stream that has been working is not stopped for what may be one faulty producer.
		if p.fresh && p.keys.widespread() {
			return nil, p.keys.error(p.topic)
		}
		s.keyComplaints.Do(func() { p.log.Error("some forecasts miss readings", "error", p.keys.error(p.topic)) })
	}
	return records, nil
}

// decodeInput replaces p.readings with those of a record.
func (p *partition) decodeInput(ctx context.Context, record *consume.Record) (refusal, err error) {
	if !p.stream.Repartitioned() {
		p.readings, refusal, err = p.decode(ctx, p.decoder, p.readings[:0], record)
		return refusal, err
	}
	place, reading, refusal := repartition.Parse(record.Key, record.Value)
	if p.readings = p.readings[:0]; refusal == nil && p.seen.Admit(place) {
		p.readings = append(p.readings, reading)
	}
	return refusal, nil
}

// process runs the engine and sends off all that comes of it. The inputs lie between p.mark and end,
// and are the last to do so if complete is set.
func (p *partition) process(ctx context.Context, inputs []forecast.Input, end *changelog.Mark, complete bool, fetched time.Time) error {
	return p.send(ctx, func(now time.Time) {
		out := <-p.stream.outputs
		defer func() { p.stream.outputs <- out }()
		p.engine.Process(inputs, out)
		d := p.next
		for _, message := range out.Messages {
			p.scratch = append(p.scratch[:0], message.Series...)
			d.output.Add(produce.Record{Key: p.scratch, Value: message.Encoded})
			if message.Forecast != nil {
				d.forecasts++
			}
		}
		d.messages, d.fetched = len(out.Messages), fetched
		for _, failure := range out.Failures {
			p.stream.seriesComplaints.Do(func() { p.log.Error("a series failed", "series", failure.Series, "error", failure.Err) })
		}
		p.stream.count(&out.Tally)
		p.record(out, end, now)
		p.ledger.Pace(len(inputs), now)
		p.saveDue(now, false)
		if complete {
			p.mark = end
		}
	})
}

// send lets fill add to the next delivery, and hands that over. It waits while the group rebalances.
func (p *partition) send(ctx context.Context, fill func(now time.Time)) error {
	if err := p.group.inFlight.Acquire(ctx, 1); err != nil {
		return err
	}
	if current := p.stream.forecaster.Load(); current != p.forecaster {
		p.forecaster = current
		p.engine.Use(current)
	}
	now := time.Now()
	fill(now)
	p.trackIncidents()
	p.saveCheckpoint(now)
	p.report(now)
	p.next.position = p.mark.Position
	select {
	case p.deliveries <- p.next:
		p.next = p.spare.Get().(*delivery)
		return nil
	case <-ctx.Done():
		p.group.inFlight.Release(1)
		return ctx.Err()
	}
}

// report updates what the page and the metrics see.
func (p *partition) report(now time.Time) {
	var restored bool
	p.update(func() {
		restored = p.restoring && p.mark.Position >= p.published
		p.restoring = p.restoring && !restored
	})
	if restored {
		p.stream.metrics.RestoreSeconds.Observe(now.Sub(p.began).Seconds())
		p.log.Info("running", "offset", p.mark.Position, "series", p.engine.Len(), "restore_took", now.Sub(p.began).Round(time.Millisecond))
	}
}
