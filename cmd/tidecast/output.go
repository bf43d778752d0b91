package main

import (
	"errors"
	"fmt"
	"io"
	"os"
)

func warn(format string, args ...any) { fmt.Fprintf(os.Stderr, "tidecast: "+format+"\n", args...) }

// writeFile creates a file from what write gives.
func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// refuseToOverwrite guards an input against an output flag that names the same file.
func refuseToOverwrite(input, output string) error {
	from, fromErr := statInput(input)
	to, toErr := os.Stat(output)
	if fromErr == nil && toErr == nil && to.Mode().IsRegular() && os.SameFile(from, to) {
		return fmt.Errorf("%s is an input: name another file for the output", output)
	}
	return nil
}

func statInput(path string) (os.FileInfo, error) {
	if path == "-" {
		return os.Stdin.Stat()
	}
	return os.Stat(path)
}

// replaceFile never leaves a half-written file at path, for a crash or a reloading daemon to find.
func replaceFile(path string, data []byte) error {
	if err := os.WriteFile(path+".new", data, 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
