package ingest_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"tidecast/ingest"
	"tidecast/ingest/internal/testkit"
)

const tankMapping = "series='tank'\ntime='seen'\nvalue='level'\ntimezone='Europe/Berlin'\n"

func avroRecord(seen, level string) string {
	return `{"type":"record","name":"Level","fields":[{"name":"tank","type":"string"},
		{"name":"seen","type":{"type":"long","logicalType":"` + seen + `"}},{"name":"level","type":` + level + `}]}`
}

type answer = map[string]any

var registered = map[string]answer{
	"/schemas/ids/1": {"schema": avroRecord("timestamp-millis", `["null","double"]`)},
	"/schemas/ids/2": {"schema": avroRecord("local-timestamp-millis", `{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}`)},
	"/schemas/ids/3": {
		"schema":     avroRecord("timestamp-millis", `"shared.Gauge"`),
		"references": []answer{{"name": "shared.Gauge", "subject": "shared/gauge", "version": 2}},
	},
	"/subjects/shared%2Fgauge/versions/2": {"schema": `{"type":"record","name":"shared.Gauge","fields":[{"name":"cm","type":"float"}]}`},
	"/schemas/ids/4": {"schemaType": "PROTOBUF", "schema": `syntax = "proto3";
		import "google/protobuf/timestamp.proto"; import "confluent/type/decimal.proto"; import "confluent/meta.proto"; import "unit.proto";
		message Plain { string tank = 1; int64 seen = 2; double level = 3 [(confluent.field_meta).doc = "cm"]; }
		message Outer {
			message Rich { string tank = 1; google.protobuf.Timestamp seen = 2; confluent.type.Decimal level = 3; Unit unit = 4; }
			message Sparse { string tank = 1; int64 seen = 2; optional double level = 3; }
		}`, "references": []answer{{"name": "unit.proto", "subject": "unit", "version": 1}}},
	"/subjects/unit/versions/1": {"schemaType": "PROTOBUF", "schema": `syntax = "proto3"; enum Unit { CM = 0; }`},
	"/schemas/ids/5":            {"schemaType": "JSON", "schema": `{"type":"object"}`},
	"/schemas/ids/6":            {"schema": `{"type":"nonsense"}`},
	"/schemas/ids/7":            {"schema": `{"type":"array","items":"null"}`},
	"/schemas/ids/8":            {"schema": `{"type":"record","name":"L","fields":[{"name":"next","type":["null","L"]}]}`},
	"/schemas/guids/00112233-4455-6677-8899-aabbccddeeff": {
		"schemaType": "PROTOBUF", "schema": `syntax = "proto3"; message M { string tank = 1; int64 seen = 2; double level = 3; }`,
	},
}

// fakeRegistry speaks the registry's API over TLS, to the user "ann".
type fakeRegistry struct {
	options  ingest.RegistryOptions
	requests atomic.Int32
	status   atomic.Int32 // if set, the only answer
	stop     func()
}

func startRegistry(t testing.TB) *fakeRegistry {
	t.Helper()
	f := &fakeRegistry{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.requests.Add(1)
		user, password, _ := r.BasicAuth()
		reply, known := registered[r.URL.EscapedPath()]
		switch {
		case f.status.Load() != 0:
			http.Error(w, "<html>", int(f.status.Load()))
			return
		case user != "ann" || password != "secret":
			w.WriteHeader(http.StatusUnauthorized)
		case !known:
			w.WriteHeader(http.StatusNotFound)
			reply = answer{"error_code": 40403}
		}
		_ = json.NewEncoder(w).Encode(reply)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	f.stop, f.options = server.Close, ingest.RegistryOptions{URL: server.URL, Username: "ann", Password: "secret", TLS: &tls.Config{RootCAs: roots}}
	return f
}

func (f *fakeRegistry) open(t testing.TB) *ingest.Registry {
	t.Helper()
	registry, err := ingest.NewRegistry(f.options)
	if err != nil {
		t.Fatal(err)
	}
	return registry
}

func unhex(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

// The bodies are spelt by hand from the two specifications: "t9", the tests' timestamp, and 2.5.
const (
	avroHead  = "04 7439 80c082a0be67"
	avroWire  = "00 00000001" + avroHead + "02 0000000000000440"
	protoHead = "0a02 7439 10 80a08190df33"
	protoWire = "00 00000004 00" + protoHead + "19 0000000000000440"
)

func TestConfluentWireFormat(t *testing.T) {
	registry := startRegistry(t).open(t)
	jsonBody := hex.EncodeToString([]byte(`{"tank":"t9","seen":1777881600,"level":2.5}`))
	for _, c := range []struct{ name, format, header, value, want string }{
		{"avro", "avro", "", avroWire, "t9" + now + "2.5"},
		{"avro null", "avro", "", "00 00000001" + avroHead + "00", ""},
		{"avro NaN", "avro", "", "00 00000001" + avroHead + "02 000000000000f87f", ""},
		{"avro local time and decimal", "avro", "", "00 00000002" + avroHead + "04 ff06", "t9 2026-05-04T06:00:00Z -2.5"},
		{"avro reference", "avro", "", "00 00000003" + avroHead + "cdcccc3d", "t9/cm" + now + "0.1"},
		{"avro under another format", "connect", "", avroWire, "t9" + now + "2.5"},
		{"avro cut short", "avro", "", avroWire[:len(avroWire)-2], "malformed: …schemas/ids/1…"},
		{"avro with bytes to spare", "avro", "", avroWire + "00", "malformed: …left over"},
		{"avro of endless nothing", "avro", "", "00 00000007 feffffff0f 00", "malformed: …"},
		{"avro nested deeply", "avro", "", "00 00000008" + strings.Repeat("02", 100_000) + "00", "malformed: …"},
		{"protobuf", "protobuf", "", protoWire, "t9" + now + "2.5"},
		{"proto3 absent is zero", "protobuf", "", "00 00000004 00" + protoHead, "t9" + now + "0"},
		{"proto3 optional is absent", "protobuf", "", "00 00000004 04 02 02" + protoHead, ""},
		{"protobuf well-known types", "protobuf", "", "00 00000004 04 02 00 0a027439 1206 0880a4e1cf06 1a05 0a0119 1801", "t9" + now + "2.5"},
		{"protobuf index beyond", "protobuf", "", "00 00000004 02 10" + protoHead, "malformed: …indexes…"},
		{"guid in a header", "protobuf", "01 00112233445566778899aabbccddeeff 00", protoHead, "t9" + now + "0"},
		{"json schema", "json-schema", "", "00 000000ff" + jsonBody, "t9" + now + "2.5"},
		{"json schema by the registry", "avro", "", "00 00000005" + jsonBody, "t9" + now + "2.5"},
		{"unknown schema", "avro", "", "00 00000063 00", "bad_schema: schemas/ids/99: the registry has no such schema…"},
		{"broken schema", "avro", "", "00 00000006 00", "bad_schema: …"},
		{"no frame", "avro", "", jsonBody, "malformed: not in Confluent's wire format…"},
	} {
		t.Run(c.name, func(t *testing.T) {
			record := ingest.Record{Value: unhex(c.value)}
			if c.header != "" {
				record.Headers = []ingest.Header{{Key: "__value_schema_id", Value: unhex(c.header)}}
			}
			testkit.Expect(t, outcome(t, newDecoder(t, tankMapping+fmt.Sprintf("format=%q", c.format), registry), record), c.want)
		})
	}
}

func TestARegistryOutageIsNoFaultOfTheRecord(t *testing.T) {
	fake, record := startRegistry(t), ingest.Record{Value: unhex(avroWire)}
	unavailable := func(decoder *ingest.Decoder) {
		t.Helper()
		_, err := decoder.Decode(t.Context(), nil, record)
		if _, refused := errors.AsType[*ingest.RecordError](err); refused || !errors.Is(err, ingest.ErrRegistryUnavailable) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v", err)
		}
	}
	decoder := newDecoder(t, tankMapping, fake.open(t))
	for _, status := range []int32{503, 429, 403, 404, 200} {
		fake.status.Store(status)
		unavailable(decoder)
	}
	fake.status.Store(0)
	fake.requests.Store(0)
	for range 3 {
		testkit.Expect(t, outcome(t, decoder, record), "t9"+now+"2.5")
	}
	if requests := fake.requests.Load(); requests != 1 {
		t.Errorf("one schema took %d requests", requests)
	}

	fake.options.Password = "wrong secret"
	unavailable(newDecoder(t, tankMapping, fake.open(t)))
	fake.options.Password, fake.options.TLS = "secret", nil // The certificate is not trusted.
	unavailable(newDecoder(t, tankMapping, fake.open(t)))
	fake.stop()
	fake.options.URL = strings.Replace(fake.options.URL, "//", "//ann:secret@", 1)
	unavailable(newDecoder(t, tankMapping, fake.open(t)))
	testkit.Expect(t, outcome(t, decoder, record), "t9"+now+"2.5")
}
