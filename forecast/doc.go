// Package forecast is the engine that serves the daemon and every command: it scores a reading
// under the prediction made before it, takes it in, and forecasts.
//
// A [Stream] holds settings and a model. An [Engine] holds a set of series, such as a partition's,
// and turns batches of readings into messages and alert events. It has no clock and does no I/O.
//
// A series' messages are a pure function of its own readings. They do not depend on other series,
// on how readings were batched, on the number of cores, or on a snapshot and restore in between.
// Only the cap on series, eviction and silence go by the event time of the whole engine.
package forecast
