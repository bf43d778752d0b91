// Package window owns a series in time. A [Series] turns readings into points on a grid of slots,
// with one policy each for jitter, gaps, late readings, wrong clocks, counters and buckets. Its
// [History] remembers those slots and cuts the few-shot [Task] that a model answers.
//
// Everything here is a pure function of a series' own readings and its [Rules]: nothing reads the
// clock, another series or a model's output. A Series belongs to one goroutine at a time.
package window
