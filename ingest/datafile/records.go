package datafile

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/valyala/fastjson"

	"tidecast/ingest"
	"tidecast/ingest/infer"
	"tidecast/ingest/literal"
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
	decoder *ingest.Decoder
	// fields is nil unless the values were inferred.
	fields *fieldWatch
}

// fieldWatch notices numbers in fields that the sample did not have, and so no inferred mapping reads.
type fieldWatch struct {
	records int
	known   map[string]bool
	options *Options
}

func (w *fieldWatch) visit(object *fastjson.Value, at payloadReader) {
	object.GetObject().Visit(func(key []byte, node *fastjson.Value) {
		if node.Type() != fastjson.TypeNumber {
			w.visit(node, at)
		} else if !w.known[string(key)] && len(w.known) < infer.MaxFields {
			if w.known[string(key)] = true; w.records > infer.SampleRows {
				w.options.warn("field %s is not used, since it first holds a number at %s; --value chooses the fields", literal.Excerpt(key), at.position())
			}
		}
	})
}

// jsonStart tells JSON from a title or a header such as [time].
var jsonStart = regexp.MustCompile(`^(\[\s*)*(\{\s*("|\}|$)|\]|$)`)

func startsJSON(line []byte) bool { return jsonStart.Match(line[:min(len(line), 256)]) }

func openRecords(text *rewinder, first []byte, options *Options) (*recordReader, error) {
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
	decoder, err := ingest.NewDecoder(m, options.Zone, nil)
	r := &recordReader{payloadReader: split(text.finally()), decoder: decoder}
	if options.Mapping.Value == nil && m.Value != nil && !slices.Contains(m.Value, ingest.Wildcard) {
		r.fields = &fieldWatch{known: map[string]bool{}, options: options}
	}
	return r, err
}

// completeMapping infers from the first records what the options leave open.
func completeMapping(payloads payloadReader, options *Options) (ingest.Mapping, error) {
	m := options.Mapping
	if m.NeedsRegistry() {
		m.Format = ingest.FormatJSON
	}
	var sample []ingest.Record
	for size := 0; len(sample) < infer.SampleRows && size < sampleBytes; {
		payload, err := payloads.nextPayload()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return m, err
		}
		// A live pipe of plain records need not wait for a sample.
		if len(sample) == 0 && isPlainRecord(payload) {
			if options.IfPlain != nil && m.Where == nil && !infer.Reads(m, []ingest.Record{{Value: payload}}) {
				m = *options.IfPlain
			}
			return m, nil
		}
		sample, size = append(sample, ingest.Record{Value: bytes.Clone(payload)}), size+len(payload)
	}
	if m.Format != "" && m.Format != ingest.FormatJSON || m.Chunk.Given() {
		return m, nil
	}
	if proposal, ok := infer.Propose(sample, m); ok {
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
	dst, err = r.decoder.Decode(context.Background(), dst, ingest.Record{Value: payload})
	if r.fields != nil && err == nil {
		r.fields.records++
		r.fields.visit(r.decoder.LastEvent(), r.payloadReader)
	}
	return dst, err
}

type jsonLines struct{ *lineReader }

func (l jsonLines) nextPayload() ([]byte, error) {
	line, err := l.nextContent()
	return bytes.TrimSuffix(line, []byte(",")), err
}
