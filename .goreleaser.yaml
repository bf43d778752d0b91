# `goreleaser release --snapshot --clean` builds everything into dist/ and publishes nothing.
version: 2
project_name: tidecast

builds:
  - main: ./cmd/tidecast
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - README.md
      - config.toml
      - docs
      - {src: daemon/page/static/uplot/LICENSE, dst: LICENSE.uplot}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    description: Forecasts and anomaly scores for Kafka streams
    maintainer: tidecast <tidecast@localhost>
    section: utils
    recommends: [ca-certificates]
    contents:
      - {src: config.toml, dst: /etc/tidecast/config.toml, type: config|noreplace}
      - {src: deploy/tidecast.service, dst: /usr/lib/systemd/system/tidecast.service}
      - {src: README.md, dst: /usr/share/doc/tidecast/README.md}
      - {src: docs, dst: /usr/share/doc/tidecast/docs, type: tree}
      - {src: daemon/page/static/uplot/LICENSE, dst: /usr/share/doc/tidecast/LICENSE.uplot}

changelog:
  disable: true

release:
  disable: true
