version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errname
    - errorlint
    - gocritic
    - intrange
    - modernize
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # A deferred clean-up has nobody to report to.
      - linters: [errcheck]
        source: '^\s*defer .*(Close|RemoveAll)\('
      # These kernels test the compiler with code that nobody should write.
      - linters: [errorlint, gocritic, revive, staticcheck, unconvert]
        path: internal/testutil/oracle/corpus/
      # The compiler replaces these functions, and it is the one that uses their arguments.
      - linters: [revive, unparam]
        path: gpu/intrinsic.go

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/cugo/cugo]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
