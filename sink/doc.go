// Package sink turns messages into bytes: JSON, tables and CSV. Its sub-packages draw them and
// deliver them.
package sink
