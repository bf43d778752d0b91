package config

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

const variablePrefix = "TIDECAST_"

// Kubernetes sets variables of this form for each service, such as one called tidecast-kafka.
var serviceVariable = regexp.MustCompile(`_(PORT|SERVICE)(_|$)`)

// override applies variables such as TIDECAST_KAFKA_BROKERS. TIDECAST_STREAM_HORIZON sets a key in
// every stream, and TIDECAST_STREAM_2_HORIZON in the second.
func (c *Config) override(environment []string) error {
	given := map[string]string{}
	for _, entry := range environment {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, variablePrefix) {
			given[name] = value
		}
	}
	if _, ok := given[variable("stream.topic")]; ok && len(c.Streams) == 0 {
		c.Streams = []Stream{NewStream("")}
	}
	tables := []iter.Seq2[string, reflect.Value]{keys("", reflect.ValueOf(c).Elem())}
	for i := range c.Streams {
		stream := reflect.ValueOf(&c.Streams[i]).Elem()
		tables = append(tables, keys("stream.", stream), keys("stream."+strconv.Itoa(i+1)+".", stream))
	}
	var known, blocks []string
	for _, table := range tables {
		for key, field := range table {
			block, _, _ := strings.Cut(key, ".")
			known, blocks = append(known, variable(key)), append(blocks, variable(block)+"_")
			if text, ok := given[variable(key)]; ok {
				if err := set(field, text); err != nil {
					return fmt.Errorf("%s is %q: %w", variable(key), text, err)
				}
			}
		}
	}
	for name := range given {
		inBlock := slices.ContainsFunc(blocks, func(block string) bool { return strings.HasPrefix(name, block) })
		if inBlock && !slices.Contains(known, name) && !serviceVariable.MatchString(name) {
			return fmt.Errorf("the variable %s names no key; docs/configuration.md lists the keys", name)
		}
	}
	return nil
}

func variable(key string) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

// set reads text as a TOML value, but for the quotes and brackets that a shell makes awkward.
func set(field reflect.Value, text string) error {
	switch list := field.Kind() == reflect.Slice && !strings.HasPrefix(text, "["); {
	case field.Kind() == reflect.String:
		field.SetString(text)
		return nil
	case field.Type() == durationType:
		text = strconv.Quote(text)
	case list && field.Type().Elem().Kind() == reflect.String:
		var quoted []string
		for element := range strings.SplitSeq(text, ",") {
			quoted = append(quoted, strconv.Quote(strings.TrimSpace(element)))
		}
		text = "[" + strings.Join(quoted, ",") + "]"
	case list:
		text = "[" + text + "]"
	}
	var line struct{ Value toml.Primitive }
	var value any
	meta, err := toml.Decode("value = "+text, &line)
	if err == nil {
		err = meta.PrimitiveDecode(line.Value, &value)
	}
	want := wanted(field.Type(), value)
	if err != nil || want != "" || meta.PrimitiveDecode(line.Value, field.Addr().Interface()) != nil {
		return errors.New("want " + cmp.Or(want, "a value of type "+field.Type().String()))
	}
	return nil
}
