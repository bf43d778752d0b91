package datafile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// spill stores bytes in memory while they are few, and then in a temporary file.
type spill struct {
	memory []byte // what the file does not have yet
	file   *os.File
	filed  int64
	// unlinked is set where the system lets an open file lose its name, so that no crash leaves it behind.
	unlinked bool
}

const spillMemory = 8 << 20

func (s *spill) Write(data []byte) (int, error) {
	s.memory = append(s.memory, data...)
	if len(s.memory) < spillMemory {
		return len(data), nil
	}
	if err := s.flush(); err != nil {
		return 0, fmt.Errorf("a large file needs room in the temporary directory (TMPDIR): %w", err)
	}
	return len(data), nil
}

func (s *spill) flush() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "tidecast-"); err != nil {
			return err
		}
		s.unlinked = os.Remove(s.file.Name()) == nil
	}
	_, err = s.file.Write(s.memory)
	s.filed, s.memory = s.filed+int64(len(s.memory)), s.memory[:0]
	return err
}

func (s *spill) size() int64 { return s.filed + int64(len(s.memory)) }

// reader gives what has been written. It must be read to its end, or dropped, before the next write.
func (s *spill) reader() io.Reader {
	if s.file == nil {
		return bytes.NewReader(s.memory)
	}
	return io.MultiReader(io.NewSectionReader(s.file, 0, s.filed), bytes.NewReader(s.memory))
}

func (s *spill) Close() error {
	file := s.file
	if s.file = nil; file == nil {
		return nil
	}
	if s.unlinked {
		return file.Close()
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// rewinder lets the start of a stream be read more than once, even from a pipe.
type rewinder struct {
	source io.Reader
	kept   spill
}

// again reads from the start, and keeps what it reads.
func (r *rewinder) again() io.Reader {
	return io.MultiReader(r.kept.reader(), io.TeeReader(r.source, &r.kept))
}

// finally reads from the start for the last time.
func (r *rewinder) finally() io.Reader { return io.MultiReader(r.kept.reader(), r.source) }
