package ingest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/valyala/fastjson"

	"tidecast/window"
)

// payloadReader splits a file into records.
type payloadReader interface {
	nextPayload() ([]byte, error)
	position() string
	buffered() bool
}

// recordReader gives the readings of a file of payloads, as a topic would hold them.
type recordReader struct {
	payloadReader
	decoder *Decoder
	// fields is nil unless the values were inferred.
	fields *fieldWatch
}

// fieldWatch notices numbers in fields that the sample did not have, and so no inferred mapping reads.
type fieldWatch struct {
	records int
	known   map[string]bool
	options *FileOptions
}

func (w *fieldWatch) visit(object *fastjson.Value, at payloadReader) {
	object.GetObject().Visit(func(key []byte, node *fastjson.Value) {
		if node.Type() != fastjson.TypeNumber {
			w.visit(node, at)
		} else if !w.known[string(key)] && len(w.known) < maxProposedFields {
			if w.known[string(key)] = true; w.records > sampleRows {
				w.options.warn("field %s is not used, since it first holds a number at %s; --value chooses the fields", excerpt(key), at.position())
			}
		}
	})
}

// jsonStart tells JSON from a title or a header such as [time].
var jsonStart = regexp.MustCompile(`^(\[\s*)*(\{\s*("|\}|$)|\]|$)`)

func startsJSON(line []byte) bool { return jsonStart.Match(line[:min(len(line), 256)]) }

func openRecords(text *rewinder, first []byte, options *FileOptions) (*recordReader, error) {
	// One array, or objects written over several lines, need a parser to find their ends.
	indented := first[0] == '[' || len(first) == 1
	split := func(source io.Reader) payloadReader {
		if indented {
			return newJSONValues(source)
		}
		return jsonLines{newLineReader(source)}
	}
	m, err := completeMapping(split(text.again()), options)
	if err != nil {
		return nil, err
	}
	decoder, err := NewDecoder(m, options.Zone, nil)
	r := &recordReader{payloadReader: split(text.finally()), decoder: decoder}
	if options.Mapping.Value == nil && m.Value != nil && !slices.Contains(m.Value, wildcard) {
		r.fields = &fieldWatch{known: map[string]bool{}, options: options}
	}
	return r, err
}

// completeMapping infers from the first records what the options leave open.
func completeMapping(payloads payloadReader, options *FileOptions) (Mapping, error) {
	m := options.Mapping
	if m.NeedsRegistry() {
		m.Format = formatJSON
	}
	var sample []Record
	for size := 0; len(sample) < sampleRows && size < sampleBytes; {
		payload, err := payloads.nextPayload()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return m, err
		}
		// A live pipe of plain records need not wait for a sample.
		if len(sample) == 0 && isPlainRecord(payload) {
			if options.MappingOfTopic && m.Where == nil && !reads(m, []Record{{Value: payload}}) {
				m = m.Plain()
			}
			return m, nil
		}
		sample, size = append(sample, Record{Value: bytes.Clone(payload)}), size+len(payload)
	}
	if m.Format != "" && m.Format != formatJSON || m.Chunk.given() {
		return m, nil
	}
	if proposal, ok := Propose(sample, m); ok {
		m = proposal
	}
	return m, nil
}

func isPlainRecord(payload []byte) bool {
	var fields map[string]json.RawMessage
	return json.Unmarshal(payload, &fields) == nil && fields["series"] != nil && fields["time"] != nil && fields["value"] != nil
}

func (r *recordReader) next(dst []window.Reading) ([]window.Reading, error) {
	payload, err := r.nextPayload()
	if err != nil {
		return dst, err
	}
	dst, err = r.decoder.Decode(context.Background(), dst, Record{Value: payload})
	if tree, ok := r.decoder.payload.(*treeDecoder); ok && r.fields != nil && err == nil {
		r.fields.records++
		r.fields.visit(tree.events.scope.event, r.payloadReader)
	}
	return dst, err
}

type jsonLines struct{ *lineReader }

func (l jsonLines) nextPayload() ([]byte, error) {
	line, err := l.nextContent()
	return bytes.TrimSuffix(line, []byte(",")), err
}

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
	v.source.N = MaxRecordBytes
	err := v.enterArray()
	if err == nil {
		err = v.decoder.Decode(&v.value)
	}
	switch {
	case err == nil:
		return v.value, nil
	case v.source.N == 0:
		return nil, fmt.Errorf("%s is longer than %d bytes", v.position(), MaxRecordBytes)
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
