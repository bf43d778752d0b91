package ingest

import (
	"encoding/base64"
	"math"
	"math/big"
	"strconv"

	"github.com/valyala/fastjson"

	"tidecast/ingest/literal"
)

// Decimals beyond these bounds are beyond a float64 too.
const (
	maxDecimalScale = 300
	maxDecimalText  = 400
)

// openConnectEnvelope gives the payload of Kafka Connect's {"schema":…,"payload":…}, with the
// fields that only the schema explains turned into plain numbers. Other trees pass unchanged.
func openConnectEnvelope(root *fastjson.Value, arena *fastjson.Arena) (*fastjson.Value, error) {
	schema, payload := root.Get("schema"), root.Get("payload")
	if schema == nil || payload == nil {
		return root, nil
	}
	return payload, findLogicalTypes(schema).resolve(payload, arena)
}

// logicalTypes marks where a schema has decimals and dates. It is nil where there are none.
type logicalTypes struct {
	decimal, date bool
	scale         int
	fields        map[string]*logicalTypes
	items         *logicalTypes
}

func findLogicalTypes(schema *fastjson.Value) *logicalTypes {
	if schema == nil {
		return nil
	}
	switch string(schema.GetStringBytes("name")) {
	case "org.apache.kafka.connect.data.Decimal":
		scale, err := strconv.Atoi(string(schema.GetStringBytes("parameters", "scale")))
		if err != nil {
			scale = math.MaxInt // refused only if a value needs it
		}
		return &logicalTypes{decimal: true, scale: scale}
	case "org.apache.kafka.connect.data.Date", "io.debezium.time.Date":
		return &logicalTypes{date: true}
	}
	if items := findLogicalTypes(schema.Get("items")); items != nil {
		return &logicalTypes{items: items}
	}
	var found *logicalTypes
	for _, field := range schema.GetArray("fields") {
		if inner := findLogicalTypes(field); inner != nil {
			if found == nil {
				found = &logicalTypes{fields: map[string]*logicalTypes{}}
			}
			found.fields[string(field.GetStringBytes("field"))] = inner
		}
	}
	return found
}

func (t *logicalTypes) resolve(node *fastjson.Value, arena *fastjson.Arena) (err error) {
	switch {
	case t == nil:
		return nil
	case t.decimal:
		return resolveDecimal(node, t.scale, arena)
	case t.date && node.Type() == fastjson.TypeNumber:
		const secondsPerDay = 86400
		*node = *arena.NewNumberInt(node.GetInt() * secondsPerDay)
		return nil
	}
	node.GetObject().Visit(func(key []byte, child *fastjson.Value) {
		if err == nil {
			err = t.fields[string(key)].resolve(child, arena)
		}
	})
	for _, item := range node.GetArray() {
		if err == nil {
			err = t.items.resolve(item, arena)
		}
	}
	return err
}

// resolveDecimal turns a decimal in base64 into a number, in place. One that is a number already stays.
func resolveDecimal(node *fastjson.Value, scale int, arena *fastjson.Arena) error {
	if node == nil || node.Type() != fastjson.TypeString {
		return nil
	}
	value, ok := decodeDecimal(node.GetStringBytes(), scale)
	if !ok {
		return Refuse(ReasonValue, "%s is not a decimal in base64 with a usable scale", literal.Excerpt(node.GetStringBytes()))
	}
	*node = *arena.NewNumberFloat64(value)
	return nil
}

// structDecimal reads a decimal that carries its own scale, as Debezium and Confluent's Protobuf write them.
func structDecimal(node *fastjson.Value) (value float64, ok bool) {
	text := node.GetStringBytes("value")
	if text == nil || !node.Exists("scale") || node.GetObject().Len() > 3 {
		return 0, false
	}
	return decodeDecimal(text, node.GetInt("scale"))
}

// decodeDecimal gives n / 10^scale, where text is base64 of n in big-endian two's complement.
func decodeDecimal(text []byte, scale int) (value float64, ok bool) {
	if len(text) > maxDecimalText || scale < -maxDecimalScale || scale > maxDecimalScale {
		return 0, false
	}
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return 0, false
	}
	unscaled := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	// Through text, the result is rounded once.
	value, err = strconv.ParseFloat(unscaled.String()+"e"+strconv.Itoa(-scale), 64)
	return value, err == nil
}

// debeziumRow gives the row that a change event leaves behind, or nil for a deletion or the like.
func debeziumRow(change *fastjson.Value) (*fastjson.Value, error) {
	switch string(change.GetStringBytes("op")) {
	case "c", "u", "r":
		return change.Get("after"), nil
	case "":
		if change.Type() != fastjson.TypeNull {
			return nil, Refuse(ReasonMalformed, `no field "op", so this is no Debezium change event; read flattened rows as format "connect"`)
		}
	}
	return nil, nil
}
