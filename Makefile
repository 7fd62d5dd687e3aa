.PHONY: build test race soak lint bench bench-peers bench-once quality sweep playground dist

NESTED := examples/eino internal/peers
BENCHED = $(sort $(dir $(shell grep -rl --include='*_test.go' --exclude-dir=peers '^func Benchmark' .)))
# gitleaks is measured as its releases are built.
PEERS := go test -C internal/peers -tags gore2regex -run '^$$' -bench .

build:
	go build -o bin/ambit ./cmd/ambit

test:
	go test ./...

RACED ?= ./...

race:
	GORACE=atexit_sleep_ms=0 go test -race -short $(RACED)

soak:
	go test ./attest -run Ceremony -ceremony
	go test ./audit -run TestKilledWriters -kills 1000
	go test ./internal/cli -run 'TestKilledProxies|TestDocsCommandsRun' -kills 1000 -slow -timeout 30m

lint:
	for module in . $(NESTED); do (cd $$module && golangci-lint run ./... && go vet ./...) || exit; done

bench:
	go test -run '^$$' -bench . -benchmem $(BENCHED)

bench-peers:
	mkdir -p dist
	$(PEERS) -skip Scale -p 1 -timeout 30m -benchtime 21x ./... >dist/peers.log || { cat dist/peers.log; exit 1; }
	grep '^|' dist/peers.log

bench-once:
	go test -short -run '^$$' -bench . -benchtime 1x $(BENCHED)
	$(PEERS) -short -benchtime 1x ./...

quality:
	go run ./internal/tools/quality

sweep: build
	go run ./internal/tools/sweep $(SWEEP)

playground:
	go run ./internal/tools/playground dist/playground.html

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

dist:
	go run ./internal/tools/dist dist $(PLATFORMS)
