# Builds the release archives into dist/: goreleaser release --snapshot --clean
version: 2
project_name: minikafka

builds:
  - main: ./cmd/minikafka
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README*, CHANGELOG.md, server.properties.example, integration/README.md, docs]

snapshot:
  version_template: 0.2.0 # As in api/VERSION, which integration/packages checks.

changelog:
  disable: true
