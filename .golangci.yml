version: "2"

run:
  build-tags: [long]

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - exptostd
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - intrange
    - lll
    - makezero
    - mirror
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - recvcheck
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    gocognit:
      min-complexity: 30
    lll:
      line-length: 120
    nolintlint:
      require-explanation: true
      require-specific: true
    recvcheck:
      exclusions: ["*.UnmarshalText"] # It needs a pointer, where MarshalText must work on a value.
  exclusions:
    presets: [std-error-handling]
    rules:
      # Assertions and tables read best with one case to a line.
      - path: ^integration/|_test\.go$
        linters: [lll]
      # Tests join a handful of short strings.
      - path: _test\.go$
        text: "^stringsbuilder:"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/minikafka/minikafka]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
