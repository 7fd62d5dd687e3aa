version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - usetesting
  settings:
    depguard:
      rules:
        one-json-reader:
          files: ["!$test", "!**/internal/testenv/**"]
          deny:
            - {pkg: encoding/json$, desc: "use internal/strictjson and go-json-experiment/json"}
    forbidigo:
      forbid:
        - {pattern: '^(fmt\.Print.*|print|println|os\.(Getenv|LookupEnv|Stdout|Stderr|Exit))$', msg: "the library neither prints nor reads the environment"}
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable: [encoded-compare, require-error, float-compare]
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: '^(cmd|examples|internal/(cli|testenv|peers|tools))/|_test\.go$', linters: [forbidigo]}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/ambit/ambit]
