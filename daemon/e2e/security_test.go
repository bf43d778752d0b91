//go:build unix

package e2e

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"tidecast/daemon/internal/rig"
)

// The listeners of .ci/kafka, by their distance from the plain one's port.
const (
	tlsPort = iota + 1
	mutualTLSPort
	saslPort
)

func listener(t *testing.T, k *rig.Kafka, distance int) string {
	host, plain, err := net.SplitHostPort(k.Brokers[0])
	rig.Must(t, err)
	port, err := strconv.Atoi(plain)
	rig.Must(t, err)
	return "TIDECAST_KAFKA_BROKERS=" + net.JoinHostPort(host, strconv.Itoa(port+distance))
}

// grantLeast gives the SASL user the ACLs that docs/operations.md lists, and no more.
func grantLeast(t *testing.T, k *rig.Kafka) {
	allow := func(pattern kadm.ACLPattern, operations ...kadm.ACLOperation) *kadm.ACLBuilder {
		return kadm.NewACLs().Allow("User:tidecast").AllowHosts("*").ResourcePatternType(pattern).Operations(operations...)
	}
	for _, acls := range []*kadm.ACLBuilder{
		allow(kadm.ACLPatternLiteral, kadm.OpRead).Groups(k.Name),
		allow(kadm.ACLPatternLiteral, kadm.OpRead).Topics(k.In()),
		allow(kadm.ACLPatternPrefixed, kadm.OpRead, kadm.OpWrite, kadm.OpDescribeConfigs, kadm.OpCreate).Topics(k.Name + "."),
		allow(kadm.ACLPatternLiteral, kadm.OpWrite, kadm.OpCreate).Topics(k.Out(), k.Out()+".alerts"),
		allow(kadm.ACLPatternLiteral, kadm.OpWrite, kadm.OpDescribeConfigs, kadm.OpCreate).Topics(k.Out() + ".dead-letters"),
	} {
		_, err := k.Admin.CreateACLs(t.Context(), acls)
		rig.Must(t, err)
	}
}

func TestSecurity(t *testing.T) {
	needApacheKafka(t)
	file := func(variable, name string) string {
		return "TIDECAST_KAFKA_" + variable + "=" + filepath.Join(rig.Home, name)
	}
	stored, err := os.ReadFile(filepath.Join(rig.Home, "password"))
	rig.Must(t, err)
	password, ca := strings.TrimSpace(string(stored)), file("TLS_CA_FILE", "ca.pem")
	sasl := func(mechanism, secret string) []string {
		return []string{ca, "TIDECAST_KAFKA_SASL_USERNAME=tidecast", "TIDECAST_KAFKA_SASL_MECHANISM=" + mechanism, secret}
	}
	fromFile, fromEnvironment := file("SASL_PASSWORD_FILE", "password"), "TIDECAST_KAFKA_SASL_PASSWORD="+password

	for name, c := range map[string]struct {
		port        int
		environment []string
		noACLs      bool
		// complaint is empty if the daemon should work.
		complaint string
	}{
		"private CA":     {port: tlsPort, environment: []string{ca}},
		"mutual TLS":     {port: mutualTLSPort, environment: []string{ca, file("TLS_CERT_FILE", "client.pem"), file("TLS_KEY_FILE", "client.key")}},
		"PLAIN":          {port: saslPort, environment: sasl("plain", fromEnvironment)},
		"SCRAM-SHA-256":  {port: saslPort, environment: sasl("scram-sha-256", fromFile)},
		"SCRAM-SHA-512":  {port: saslPort, environment: sasl("SCRAM-SHA-512", fromEnvironment)},
		"unknown CA":     {port: tlsPort, environment: []string{"TIDECAST_KAFKA_TLS_ENABLED=true"}, complaint: "kafka.tls.ca_file"},
		"no TLS":         {port: tlsPort, complaint: "kafka.tls"},
		"no certificate": {port: mutualTLSPort, environment: []string{ca}, complaint: "kafka.tls"},
		"wrong password": {port: saslPort, environment: sasl("scram-sha-512", fromEnvironment+"x"), complaint: "kafka.sasl"},
		"no ACLs":        {port: saslPort, environment: sasl("plain", fromFile), noACLs: true, complaint: "ACLs"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := rig.New(t)
			if !c.noACLs {
				grantLeast(t, k)
			}
			k.Create(k.In(), 1)
			k.Produce(rig.Records(rig.Readings(1, 1, 20))...)
			config, environment := writeConfig(t, k, ""), append([]string{listener(t, k, c.port), "TIDECAST_LOG_LEVEL=debug"}, c.environment...)
			d := start(t, binary, config, environment...)
			shown := ""
			if c.complaint != "" {
				d.log.Await(t, c.complaint)
			} else {
				k.AwaitCommit(k.In())
				d.stop()
				d = start(t, binary, config, environment...)
				d.awaitReady()
				if restored := d.metric("tidecast_restored_series_total"); restored != 1 || len(k.Read(k.Out())) != 20 {
					t.Errorf("%v series were restored, and there are %d messages", restored, len(k.Read(k.Out())))
				}
				shown = rig.Get(t, d.url()+"/metrics") + rig.Get(t, d.url()+"/api/v1/status")
			}
			if strings.Contains(shown+d.log.String(), password) {
				t.Error("the password is shown")
			}
		})
	}
}
