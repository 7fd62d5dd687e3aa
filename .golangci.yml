version: "2"
linters:
  default: standard
  disable: [govet] # "make lint" runs go vet itself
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
          files: ["!$test", "!**/internal/testenv/**", "!**/guard/a2aguard/**", "!**/guard/mcpguard/middleware.go"] # these encode an SDK's types as it does
          deny:
            - {pkg: encoding/json$, desc: "use internal/strictjson and encoding/json/v2"}
        # Imports point one way. Each package may import these of ours, and no others.
        did:
          list-mode: lax
          files: ["${base-path}/did/*.go", "!$test"]
          deny: &ours [{pkg: github.com/ambit/ambit, desc: "see docs/architecture.md"}]
          allow:
            - &internal github.com/ambit/ambit/internal
        store:
          list-mode: lax
          files: ["${base-path}/store/*.go", "!$test"]
          deny: *ours
          allow:
            - *internal
            - github.com/ambit/ambit/store/internal
        feedback:
          list-mode: lax
          files: ["${base-path}/feedback/*.go", "!$test"]
          deny: *ours
          allow:
            - *internal
        audit:
          list-mode: lax
          files: ["${base-path}/audit/*.go", "!$test"]
          deny: *ours
          allow:
            - *internal
            - github.com/ambit/ambit/did$
        envelope:
          list-mode: lax
          files: ["${base-path}/envelope/*.go", "!$test"]
          deny: *ours
          allow:
            - *internal
            - github.com/ambit/ambit/did$
            - github.com/ambit/ambit/store$
        attest:
          list-mode: lax
          files: ["${base-path}/attest/*.go", "!$test"]
          deny: *ours
          allow:
            - *internal
            - github.com/ambit/ambit/store$
        card:
          list-mode: lax
          files: ["${base-path}/card/*.go", "!$test"]
          deny: *ours
          allow:
            - *internal
            - github.com/ambit/ambit/did$
        trace:
          list-mode: lax
          files: ["${base-path}/trace/*.go", "!$test"]
          deny: *ours
          allow:
            - *internal
            - github.com/ambit/ambit/card$
            - github.com/ambit/ambit/did$
        drift:
          list-mode: lax
          files: ["${base-path}/drift/*.go", "!$test"]
          deny: *ours
          allow:
            - *internal
            - github.com/ambit/ambit/card$
            - github.com/ambit/ambit/trace$
        coherence:
          list-mode: lax
          files: ["${base-path}/coherence/*.go", "!$test"]
          deny: *ours
          allow:
            - *internal
            - github.com/ambit/ambit/card$
            - github.com/ambit/ambit/did$
        handshake:
          list-mode: lax
          files: ["${base-path}/handshake/*.go", "!$test"]
          deny: *ours
          allow:
            - *internal
            - github.com/ambit/ambit/audit$
            - github.com/ambit/ambit/card$
            - github.com/ambit/ambit/coherence$
            - github.com/ambit/ambit/did$
            - github.com/ambit/ambit/envelope$
        authority:
          list-mode: lax
          files: ["${base-path}/authority/*.go", "!$test"]
          deny: *ours
          allow:
            - *internal
            - github.com/ambit/ambit/audit$
            - github.com/ambit/ambit/did$
            - github.com/ambit/ambit/store$
        evaluate:
          list-mode: lax
          files: ["${base-path}/evaluate/*.go", "!$test"]
          deny: *ours
          allow:
            - *internal
            - github.com/ambit/ambit/audit$
            - github.com/ambit/ambit/trace$
        guard:
          list-mode: lax
          files: ["${base-path}/guard/*.go", "!$test"]
          deny: *ours
          allow:
            - *internal
            - github.com/ambit/ambit/audit$
            - github.com/ambit/ambit/authority$
            - github.com/ambit/ambit/card$
            - github.com/ambit/ambit/did$
            - github.com/ambit/ambit/drift$
            - github.com/ambit/ambit/feedback$
            - github.com/ambit/ambit/store$
            - github.com/ambit/ambit/trace$
        learn:
          list-mode: lax
          files: ["${base-path}/learn/*.go", "!$test"]
          deny: *ours
          allow:
            - *internal
            - github.com/ambit/ambit/audit$
            - github.com/ambit/ambit/authority$
            - github.com/ambit/ambit/did$
            - github.com/ambit/ambit/evaluate$
            - github.com/ambit/ambit/guard$
            - github.com/ambit/ambit/store$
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
