// Package literal owns the ways in which programs and people write a single number or time. It
// reads one piece of text at a time, and knows nothing of records or files.
package literal
