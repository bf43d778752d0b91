package ingest

import (
	"context"
	"math"
	"slices"

	"github.com/influxdata/line-protocol/v2/lineprotocol"

	"tidecast/ingest/literal"
)

// influxDecoder reads Influx line protocol: measurement,tag=… field=… time.
type influxDecoder struct {
	mapping Mapping
	out     *Collector
	// A line's fields wait here for its time, which comes last.
	fields []influxField
	keys   []byte
	// seen tells, for the mapping's values and then its covariates, whether any line has had them.
	seen []bool
}

type influxField struct {
	key   []byte
	value float64
}

func (d *influxDecoder) decode(_ context.Context, record Record) error {
	lines := lineprotocol.NewDecoderWithBytes(record.Value)
	for lines.Next() {
		stamp, err := d.readLine(lines)
		if err != nil {
			return Refuse(ReasonMalformed, "not Influx line protocol: %.200s", err.Error())
		}
		if err := d.addFields(stamp); err != nil {
			return err
		}
	}
	return nil
}

func (d *influxDecoder) readLine(lines *lineprotocol.Decoder) (stamp []byte, err error) {
	measurement, err := lines.Measurement()
	if err != nil {
		return nil, err
	}
	d.out.Name.Reset()
	d.out.Name.AddPart(measurement)
	for {
		key, value, err := lines.NextTag()
		if err != nil {
			return nil, err
		}
		if key == nil {
			break
		}
		d.out.Name.AddLabel(key, value)
	}
	if err := d.readFields(lines); err != nil {
		return nil, err
	}
	return lines.TimeBytes()
}

func (d *influxDecoder) readFields(lines *lineprotocol.Decoder) error {
	d.fields, d.keys = d.fields[:0], d.keys[:0]
	covariates := d.out.NewCovariates(len(d.mapping.Covariates))
	for {
		key, value, err := lines.NextField()
		if err != nil || key == nil {
			return err
		}
		covariate := slices.Index(d.mapping.Covariates, string(key))
		if covariate >= 0 {
			covariates[covariate].Value = influxNumber(value)
			d.seen[len(d.mapping.Value)+covariate] = true
		}
		named := slices.Index(d.mapping.Value, string(key))
		if named >= 0 {
			d.seen[named] = true
		}
		wanted := named >= 0 || d.mapping.Value == nil && covariate < 0
		if wanted && (value.Kind() != lineprotocol.Bool || d.mapping.Booleans) {
			d.keys = append(d.keys, key...)
			d.fields = append(d.fields, influxField{key: d.keys[len(d.keys)-len(key):], value: influxNumber(value)})
		}
	}
}

func influxNumber(value lineprotocol.Value) float64 {
	switch value.Kind() {
	case lineprotocol.Float:
		return value.FloatV()
	case lineprotocol.Int:
		return float64(value.IntV())
	case lineprotocol.Uint:
		return float64(value.UintV())
	case lineprotocol.Bool:
		if value.BoolV() {
			return 1
		}
		return 0
	default:
		return math.NaN()
	}
}

func (d *influxDecoder) addFields(stamp []byte) (err error) {
	var at literal.Instant
	if stamp == nil {
		at, err = d.out.recordTime()
	} else {
		at, err = d.out.ReadTime(stamp)
	}
	for _, field := range d.fields {
		if err == nil {
			err = d.out.addField(field.key, at, field.value)
		}
	}
	return err
}
