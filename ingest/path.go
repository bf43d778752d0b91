package ingest

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"
)

// origin is where a path starts.
type origin int

const (
	fromEvent     origin = iota // a.b
	fromRoot                    // $.a.b
	fromKey                     // $key, or $key.1 for a part between slashes
	fromHeader                  // $header.name
	fromTimestamp               // $timestamp
)

// path leads to a field of a record. Points separate its steps, and a backslash escapes a point.
type path struct {
	text   string
	origin origin
	steps  []string
	// seen is set once the path has led to something.
	seen bool

	// A path from the root is followed once a record, however many events the record has.
	found   *fastjson.Value
	foundIn uint64
}

// Wildcard is the step of a path that stands for every field or element.
const Wildcard = "*"

func parsePath(text string) *path {
	if name, ok := strings.CutPrefix(text, "$header."); ok {
		return &path{text: text, origin: fromHeader, steps: []string{name}}
	}
	const escapedPoint = "\x00"
	steps := strings.Split(strings.ReplaceAll(text, `\.`, escapedPoint), ".")
	for i, step := range steps {
		steps[i] = strings.ReplaceAll(step, escapedPoint, ".")
	}
	switch steps[0] {
	case "$":
		return &path{text: text, origin: fromRoot, steps: steps[1:]}
	case "$key":
		return &path{text: text, origin: fromKey, steps: steps[1:]}
	case "$timestamp":
		return &path{text: text, origin: fromTimestamp}
	}
	return &path{text: text, steps: steps}
}

func parsePaths(texts List) []*path {
	paths := make([]*path, len(texts))
	for i, text := range texts {
		paths[i] = parsePath(text)
	}
	return paths
}

// scope is what paths are followed in: a record, its tree, and the event at hand.
type scope struct {
	record      Record
	serial      uint64 // counts records
	root, event *fastjson.Value
	scratch     []byte
}

// node gives the part of the tree that a path leads to, or nil.
func (s *scope) node(p *path) *fastjson.Value {
	node := s.follow(p)
	p.seen = p.seen || node != nil
	return node
}

func (s *scope) follow(p *path) *fastjson.Value {
	switch p.origin {
	case fromEvent:
		if node := s.event.Get(p.steps...); node != nil || len(p.steps) == 1 {
			return node
		}
		return s.event.Get(p.text) // a flat key with points in it
	case fromRoot:
		if p.foundIn != s.serial {
			p.found, p.foundIn = s.root.Get(p.steps...), s.serial
		}
		return p.found
	default:
		return nil
	}
}

// text gives a field as text, which lasts until the next call, and reports whether it has any.
func (s *scope) text(p *path) ([]byte, bool) {
	var text []byte
	switch p.origin {
	case fromKey:
		text = keyPart(s.record.Key, p.steps)
	case fromHeader:
		text = s.record.header(p.steps[0])
	default:
		return s.scalar(s.node(p))
	}
	p.seen = p.seen || len(text) > 0
	return text, len(text) > 0
}

// scalar gives a string, or a number or boolean as it was written.
func (s *scope) scalar(node *fastjson.Value) ([]byte, bool) {
	if node == nil {
		return nil, false
	}
	switch node.Type() {
	case fastjson.TypeString:
		return node.GetStringBytes(), true
	case fastjson.TypeNumber, fastjson.TypeTrue, fastjson.TypeFalse:
		s.scratch = node.MarshalTo(s.scratch[:0])
		return s.scratch, true
	default:
		return nil, false
	}
}

// keyPart gives a key, or one part of a key such as the MQTT topic tele/plug4/SENSOR.
func keyPart(key []byte, steps []string) []byte {
	if len(steps) == 0 {
		return key
	}
	index, err := strconv.Atoi(steps[0])
	if err != nil || index < 0 {
		return nil
	}
	for range index {
		_, key, _ = bytes.Cut(key, []byte("/"))
	}
	part, _, _ := bytes.Cut(key, []byte("/"))
	return part
}
