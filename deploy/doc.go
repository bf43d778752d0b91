// Package deploy owns the files that put tidecast into production. Its only Go code is the tests
// that hold those files, and the manual's recipes, against a running daemon.
package deploy
