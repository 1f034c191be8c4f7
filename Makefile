export CGO_ENABLED := 0
GO_FLAGS := -trimpath -tags gms_pure_go
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
LINK := -ldflags '-s -w -X main.version=$(VERSION)'
BINARY := bin/ccvfs
LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

.PHONY: build install test test-arm64 lint demo bench dist

build:
	go build $(GO_FLAGS) $(LINK) -o $(BINARY) ./cmd/ccvfs

install:
	go install $(GO_FLAGS) $(LINK) ./cmd/ccvfs

# Shows each skipped test with its reason, and keeps the whole output in bin/test.log.
test:
	@mkdir -p bin
	@go test $(GO_FLAGS) -vet=off -count=1 -v ./... >bin/test.log 2>&1; status=$$?; \
	awk -f .ci/summary.awk bin/test.log; exit $$status

# Runs the portable twin of each assembly kernel, under qemu-user.
test-arm64:
	GOARCH=arm64 go test $(GO_FLAGS) -vet=off -exec qemu-aarch64 $$(find . -name '*_amd64.s' -exec dirname {} + | sort -u)

lint:
	go vet $(GO_FLAGS) ./...
	test -z "$$(gofmt -l .)"
	GOFLAGS=-trimpath $(LINT) run

demo: build
	go run $(GO_FLAGS) ./demo

# make bench SUITES="csv load" BENCH="-scale 0.1"; .ci/install fetches the peers.
bench: build
	go build $(GO_FLAGS) -o bin/bench ./bench
	bench/run $(BENCH) -- $(SUITES)

# make dist PLATFORMS="linux/amd64" builds fewer than all four.
dist: build
	packaging/dist $(VERSION) $(PLATFORMS)
