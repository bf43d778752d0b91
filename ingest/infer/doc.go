// Package infer owns every guess at what data means: which row is the header, which column or field
// is the time, which name a series, and which hold values. It sees only a sample, as a [Table].
// A CSV file's first rows make one through [FindTable], and JSON records through [Propose].
package infer
