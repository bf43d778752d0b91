// Package ingest turns bytes into readings: Kafka records in the payload formats that producers
// already write, and files as people save them.
//
// A [Mapping] says where a payload keeps its series, time and values. A [Decoder] applies it to
// records and a [File] to rows. Readings belong to the caller: none points into a record or into a
// buffer that is used again.
package ingest
