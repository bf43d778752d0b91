package config

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/agnivade/levenshtein"
)

// keys yields each key below a struct, as a dotted path after prefix, with the field that it sets.
func keys(prefix string, table reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for field, value := range table.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
			switch {
			case name == "-" || !field.IsExported():
			case value.Kind() == reflect.Struct:
				inner := prefix
				if name != "" {
					inner += name + "."
				}
				for key, leaf := range keys(inner, value) {
					if !yield(key, leaf) {
						return
					}
				}
			case !yield(prefix+name, value):
				return
			}
		}
	}
}

// knownKeys gives the type of every key, those of a stream under "stream".
func knownKeys() map[string]reflect.Type {
	known := map[string]reflect.Type{}
	for prefix, table := range map[string]any{"": Config{}, "stream.": Stream{}} {
		for key, field := range keys(prefix, reflect.ValueOf(table)) {
			known[key] = field.Type()
		}
	}
	return known
}

func unknownKey(key toml.Key) error {
	const maxTypos = 2
	name, nearest, best := key.String(), "", maxTypos+1
	names := slices.Collect(maps.Keys(knownKeys()))
	for _, known := range names {
		block, _, _ := strings.Cut(known, ".")
		names = append(names, block)
	}
	for _, known := range names {
		distance := levenshtein.ComputeDistance(name, known)
		if strings.HasSuffix(known, "."+key[len(key)-1]) { // The right key in the wrong block.
			distance = min(distance, maxTypos)
		}
		if distance < best || distance == best && known < nearest {
			nearest, best = known, distance
		}
	}
	if nearest == "" {
		return fmt.Errorf("unknown key %s; docs/configuration.md lists the keys", name)
	}
	return fmt.Errorf("unknown key %s; did you mean %s?", name, nearest)
}

// checkTypes names the values below a key that are of the wrong type. The decoder would speak in
// Go's terms, take a bare number for nanoseconds, and pass over text where a table belongs.
func checkTypes(known map[string]reflect.Type, key string, value any) error {
	if t, ok := known[key]; ok {
		if want := wanted(t, value); want != "" {
			return fmt.Errorf("%s: want %s", key, want) // The value may be a secret.
		}
		return nil
	}
	var faults []error
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			faults = append(faults, checkTypes(known, strings.TrimPrefix(key+"."+strings.ToLower(name), "."), value[name]))
		}
	case []map[string]any:
		for _, table := range value {
			faults = append(faults, checkTypes(known, key, table))
		}
	case []any:
		for _, element := range value {
			faults = append(faults, checkTypes(known, key, element))
		}
	}
	return errors.Join(faults...)
}

// WantDuration says how to write a duration.
const WantDuration = `a duration with a unit up to hours, such as "90s", "15m" or "24h"`

var durationType = reflect.TypeFor[time.Duration]()

// wanted describes the values of a type, or is empty if the given one is among them.
func wanted(t reflect.Type, value any) string {
	unless := func(ok bool, want string) string {
		if ok {
			return ""
		}
		return want
	}
	given := reflect.ValueOf(value).Kind()
	switch kind := t.Kind(); {
	case t == durationType:
		_, err := time.ParseDuration(fmt.Sprint(value))
		return unless(err == nil, WantDuration)
	case reflect.PointerTo(t).Implements(reflect.TypeFor[toml.Unmarshaler]()):
		return ""
	case kind == reflect.Pointer:
		return wanted(t.Elem(), value)
	case kind == reflect.Map:
		return unless(given == kind, "a table in braces, { key = value }")
	case kind == reflect.Slice:
		return unless(given == kind, "a list in square brackets")
	case kind == reflect.String:
		return unless(given == kind, "text in quotes")
	case kind == reflect.Bool:
		return unless(given == kind, "true or false, without quotes")
	case kind == reflect.Int:
		return unless(given == reflect.Int64, "a whole number, without quotes")
	case kind == reflect.Float64:
		return unless(given == kind || given == reflect.Int64, "a number, without quotes")
	}
	return ""
}
