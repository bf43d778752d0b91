package datafile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"tidecast/ingest"
)

// jsonValues gives the values of a JSON text, and the elements of those that are arrays, one by one.
type jsonValues struct {
	source  io.LimitedReader
	decoder *json.Decoder
	value   json.RawMessage
	inArray bool
	count   int
}

func newJSONValues(source io.Reader) *jsonValues {
	v := &jsonValues{source: io.LimitedReader{R: source}}
	v.decoder = json.NewDecoder(&v.source)
	return v
}

func (v *jsonValues) nextPayload() ([]byte, error) {
	v.count++
	v.source.N = ingest.MaxRecordBytes
	err := v.enterArray()
	if err == nil {
		err = v.decoder.Decode(&v.value)
	}
	switch {
	case err == nil:
		return v.value, nil
	case v.source.N == 0:
		return nil, fmt.Errorf("%s is longer than %d bytes", v.position(), ingest.MaxRecordBytes)
	case errors.Is(err, io.EOF) && !v.inArray:
		return nil, err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("the JSON ends too early, in %s", v.position())
	}
	return nil, fmt.Errorf("%s is not valid JSON: %w", v.position(), err)
}

// enterArray passes the brackets between the last element and the next.
func (v *jsonValues) enterArray() error {
	for {
		more := v.decoder.More() // which also skips to the next value, so that its first byte can be seen
		var next [1]byte
		_, _ = v.decoder.Buffered().Read(next[:])
		if v.inArray && more || !v.inArray && next[0] != '[' {
			return nil
		}
		if _, err := v.decoder.Token(); err != nil {
			return err
		}
		v.inArray = !v.inArray
	}
}

func (v *jsonValues) position() string { return "record " + strconv.Itoa(v.count) }

func (v *jsonValues) buffered() bool { return v.inArray }
