// Package datafile owns files of readings, CSV or JSON, as people save them, and files of labels.
//
// A [File] unzips and decodes the text (file.go), and keeps its start so that a pipe too can be read
// twice (spill.go). Package infer lays out a sample of it (sample.go), and survey.go reads further
// if dates or numbers are still in doubt. Then csv.go or records.go gives each row's readings, and
// spool.go puts them in time order.
package datafile
