package ingest

import (
	"bytes"
	"context"
	"math"
	"strconv"
	"time"

	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	metrics "go.opentelemetry.io/proto/slim/otlp/metrics/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"tidecast/ingest/literal"
)

// otlpDecoder reads OpenTelemetry metrics, in Protobuf or JSON. A series is a metric's name with
// the attributes of its resource and its point, and the name of its scope.
type otlpDecoder struct {
	out     *Collector
	scratch []byte
	err     error // the first in this record

	resource []*common.KeyValue
	scope    string
	metric   string
}

// otlpPoint is what all kinds of data point share.
type otlpPoint interface {
	GetAttributes() []*common.KeyValue
	GetStartTimeUnixNano() uint64
	GetTimeUnixNano() uint64
	GetFlags() uint32
}

// unmarshalOTLP reads an export request, which has the fields of MetricsData.
func unmarshalOTLP(payload []byte) (*metrics.MetricsData, error) {
	data := &metrics.MetricsData{}
	// Protobuf starts with the tag of field 1, which is a line feed, so leading space cannot be skipped.
	if !bytes.HasPrefix(payload, []byte("{")) {
		return data, proto.UnmarshalOptions{DiscardUnknown: true, RecursionLimit: MaxNesting}.Unmarshal(payload, data)
	}
	return data, protojson.UnmarshalOptions{DiscardUnknown: true, RecursionLimit: MaxNesting}.Unmarshal(payload, data)
}

func (d *otlpDecoder) decode(_ context.Context, record Record) error {
	data, err := unmarshalOTLP(record.Value)
	if err != nil {
		return Refuse(ReasonMalformed, "not OTLP metrics: %.200s", err.Error())
	}
	if len(data.GetResourceMetrics()) == 0 && string(record.Value) != "{}" && !bytes.Contains(record.Value, []byte("resourceMetrics")) {
		return Refuse(ReasonMalformed, "not OTLP metrics: no resourceMetrics")
	}
	d.err = nil
	for _, resource := range data.GetResourceMetrics() {
		d.resource = resource.GetResource().GetAttributes()
		for _, scope := range resource.GetScopeMetrics() {
			d.scope = scope.GetScope().GetName()
			for _, metric := range scope.GetMetrics() {
				d.readMetric(metric)
			}
		}
	}
	return d.err
}

func (d *otlpDecoder) readMetric(metric *metrics.Metric) {
	const cumulative = metrics.AggregationTemporality_AGGREGATION_TEMPORALITY_CUMULATIVE
	d.metric = metric.GetName()
	sum, histogram, exponential := metric.GetSum(), metric.GetHistogram(), metric.GetExponentialHistogram()
	for _, point := range metric.GetGauge().GetDataPoints() {
		d.add(point, "", otlpNumber(point), false)
	}
	for _, point := range sum.GetDataPoints() {
		d.add(point, "", otlpNumber(point), sum.GetIsMonotonic() && sum.GetAggregationTemporality() == cumulative)
	}
	for _, point := range histogram.GetDataPoints() {
		d.addTotals(point, point.GetCount(), point.Sum, histogram.GetAggregationTemporality() == cumulative)
	}
	for _, point := range exponential.GetDataPoints() {
		d.addTotals(point, point.GetCount(), point.Sum, exponential.GetAggregationTemporality() == cumulative)
	}
	for _, point := range metric.GetSummary().GetDataPoints() {
		d.addTotals(point, point.GetCount(), &point.Sum, true)
	}
}

func otlpNumber(point *metrics.NumberDataPoint) float64 {
	switch value := point.GetValue().(type) {
	case *metrics.NumberDataPoint_AsDouble:
		return value.AsDouble
	case *metrics.NumberDataPoint_AsInt:
		return float64(value.AsInt)
	}
	return math.NaN()
}

func (d *otlpDecoder) addTotals(point otlpPoint, count uint64, sum *float64, counter bool) {
	d.add(point, ".count", float64(count), counter)
	if sum != nil {
		d.add(point, ".sum", *sum, counter)
	}
}

func (d *otlpDecoder) add(point otlpPoint, suffix string, value float64, counter bool) {
	const noValue = uint32(metrics.DataPointFlags_DATA_POINT_FLAGS_NO_RECORDED_VALUE_MASK)
	if value = literal.FiniteOrNaN(value); d.err != nil || math.IsNaN(value) || point.GetFlags()&noValue != 0 {
		return
	}
	at := literal.Instant{First: fromUnixNano(point.GetTimeUnixNano())}
	if at.First.IsZero() {
		if at, d.err = d.out.recordTime(); d.err != nil {
			return
		}
	}
	d.spellName(point, suffix)
	before := len(d.out.readings)
	if d.err = d.out.addField(nil, at, value); counter && len(d.out.readings) > before {
		reading := &d.out.readings[before]
		reading.Counter, reading.CounterStart = true, fromUnixNano(point.GetStartTimeUnixNano())
	}
}

// fromUnixNano gives the zero time for 0, which in OTLP means unknown.
func fromUnixNano(nanos uint64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(int64(nanos/1e9), int64(nanos%1e9)).UTC()
}

func (d *otlpDecoder) spellName(point otlpPoint, suffix string) {
	name := &d.out.Name
	name.Reset()
	d.scratch = append(append(d.scratch[:0], d.metric...), suffix...)
	name.AddPart(d.scratch)
	if d.scope != "" {
		name.AddLabel([]byte("otel.scope.name"), []byte(d.scope))
	}
	for _, attributes := range [...][]*common.KeyValue{d.resource, point.GetAttributes()} {
		for _, attribute := range attributes {
			d.scratch = appendAttribute(d.scratch[:0], attribute.GetValue())
			name.AddLabel([]byte(attribute.GetKey()), d.scratch)
		}
	}
}

func appendAttribute(dst []byte, value *common.AnyValue) []byte {
	switch v := value.GetValue().(type) {
	case *common.AnyValue_StringValue:
		return append(dst, v.StringValue...)
	case *common.AnyValue_IntValue:
		return strconv.AppendInt(dst, v.IntValue, 10)
	case *common.AnyValue_DoubleValue:
		return strconv.AppendFloat(dst, v.DoubleValue, 'g', -1, 64)
	case *common.AnyValue_BoolValue:
		return strconv.AppendBool(dst, v.BoolValue)
	case *common.AnyValue_BytesValue:
		return append(dst, v.BytesValue...)
	}
	for _, item := range value.GetArrayValue().GetValues() {
		dst = append(appendAttribute(dst, item), ';')
	}
	for _, pair := range value.GetKvlistValue().GetValues() {
		dst = append(append(dst, pair.GetKey()...), ':')
		dst = append(appendAttribute(dst, pair.GetValue()), ';')
	}
	return dst
}
