version: "2"

run:
  timeout: 10m
  build-tags: [browser]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - mirror
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      # Imports point one way: window, then ingest and models, forecast, sink, daemon, cmd.
      rules:
        window:
          files: ["**/window/**"]
          deny: [{pkg: tidecast/ingest}, {pkg: tidecast/models}, {pkg: tidecast/forecast}, {pkg: tidecast/sink}, {pkg: tidecast/daemon}]
        ingest:
          files: ["**/ingest/**", "!$test"]
          deny: [{pkg: tidecast/models}, {pkg: tidecast/forecast}, {pkg: tidecast/sink}, {pkg: tidecast/daemon}]
        models:
          files: ["**/models/**", "!$test"]
          deny: [{pkg: tidecast/ingest}, {pkg: tidecast/forecast}, {pkg: tidecast/sink}, {pkg: tidecast/daemon}]
        forecast:
          files: ["**/forecast/**", "!$test"]
          deny: [{pkg: tidecast/ingest}, {pkg: tidecast/sink}, {pkg: tidecast/daemon}]
        sink:
          files: ["**/sink/**", "!$test"]
          deny: [{pkg: tidecast/ingest}, {pkg: tidecast/daemon}]
    gocognit:
      min-complexity: 30
    gocritic:
      disabled-checks:
        - captLocal # matrices keep the capitals that they have in the papers
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: _test\.go
        linters: [gocognit, unparam]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [tidecast]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
