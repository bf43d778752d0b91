// Package e2e tests the tidecast binary from outside, as processes that can be killed and frozen:
// the fault suite, security, the soak, and the benchmarks of `tidecast run`.
//
// It uses the embedded broker, or Apache Kafka under `.ci/kafka with 3 go test ./daemon/e2e`.
package e2e
