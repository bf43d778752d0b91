// Package ingest turns a record's bytes into readings, in the payload formats that producers already
// write. It guesses nothing: a [Mapping] says where a payload keeps its series, time and values.
//
// A [Decoder] takes a record through these steps:
//
//   - confluent.go takes off the wire format, and avro.go or protobuf.go makes JSON of the body;
//   - tree.go parses JSON, opens the envelopes of connect.go and finds the events;
//   - event.go or chunk.go follows the mapping's paths within each event;
//   - influx.go and otlp.go, whose formats have a fixed structure, stand in for all three;
//   - a [Collector] names the series, reads the times and keeps the limits.
//
// Readings belong to the caller: none points into a record or into a buffer that is used again.
//
// Below this package, consume fetches records from Kafka, datafile reads files, infer guesses
// mappings, and literal reads single numbers and times.
package ingest
