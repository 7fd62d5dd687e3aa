.PHONY: build test lint bench bench-peers quality sweep playground dist

build:
	go build -o bin/ambit ./cmd/ambit

test:
	go test ./...

lint:
	golangci-lint run ./...
	go vet ./...

bench:
	go test -run '^$$' -bench . -benchmem ./...

bench-peers:
	cd internal/peers && go test -p 1 -tags gore2regex -run '^$$' -bench . -benchtime 21x ./... | grep -E '^(\||FAIL|panic|---)'

quality:
	go run ./internal/tools/quality

sweep: build
	go run ./internal/tools/sweep $(SWEEP)

playground:
	go run ./internal/tools/playground dist/playground.html

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

dist:
	go run ./internal/tools/dist dist $(PLATFORMS)
