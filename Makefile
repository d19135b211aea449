GO ?= go
PYTHON ?= python3
FUZZTIME ?= 30s
SIMD := stages/internal/simd
CUDA := stages/internal/device/cuda
# CUDA_HOME holds the CUDA 12.2 toolkit. Only ptx and test-cuda need it.
CUDA_HOME ?= /usr/local/cuda
# TAGS=cuda adds the CUDA back end, and makes the binary dynamically linked.
TAGS ?=
PREFIX ?= $(HOME)/.local
PLATFORMS ?= linux-amd64 linux-amd64-cuda linux-arm64 linux-arm64-cuda darwin-amd64 darwin-arm64 windows-amd64 windows-arm64
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
BUILDFLAGS = -ldflags "-w -X main.release=$(VERSION)"
export CGO_ENABLED := 0
export GO PYTHON

.PHONY: build install uninstall dist demo test test-long test-arm64 test-cuda ptx validate bench lint docs generate

build:
	$(GO) build -tags '$(TAGS)' $(BUILDFLAGS) -o bin/blockspin ./cmd/blockspin

# The places under a prefix where each shell looks.
COMPLETIONS := bash:bash-completion/completions/blockspin zsh:zsh/site-functions/_blockspin fish:fish/vendor_completions.d/blockspin.fish
completions = for entry in $(1); do file="$(2)/share/$${entry$(HASH)*:}"; \
	mkdir -p "$${file%/*}" && bin/blockspin completion "$${entry%%:*}" > "$$file" || exit; done
HASH := \#

install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/blockspin "$(DESTDIR)$(PREFIX)/bin"
	@$(call completions,$(COMPLETIONS),$(DESTDIR)$(PREFIX))
	@case ":$$PATH:" in *":$(PREFIX)/bin:"*) ;; *) echo "add $(PREFIX)/bin to your PATH" ;; esac

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/blockspin" $(foreach entry,$(COMPLETIONS),"$(DESTDIR)$(PREFIX)/share/$(lastword $(subst :, ,$(entry)))")

# Each package is laid out like a prefix.
dist: build
	rm -rf bin/dist
	@$(call completions,$(COMPLETIONS) powershell:powershell/blockspin.ps1,bin/dist/common)
	mkdir -p bin/dist/common/share/doc/blockspin
	cp -R README.md CHANGELOG.md docs bin/dist/common/share/doc/blockspin
	.ci/licences > bin/dist/common/share/doc/blockspin/third-party-licences.txt
	set -e; cd bin/dist; for platform in $(PLATFORMS); do \
		name=blockspin-$(or $(VERSION),devel)-$$platform; cp -R common $$name; \
		set -- $$(echo $$platform | tr - ' '); \
		GOOS=$$1 GOARCH=$$2 $(GO) build -C ../.. -tags "$$3" -trimpath $(BUILDFLAGS) -o bin/dist/$$name/bin/ ./cmd/blockspin; \
		case $$platform in windows-*) zip -qr $$name.zip $$name ;; *) tar -czf $$name.tar.gz $$name ;; esac; \
		rm -r $$name; \
	done; rm -r common; shasum -a 256 blockspin-* > SHA256SUMS

demo: build
	bin/blockspin run specs/spectrum.yaml

test: build
	$(GO) test ./...
	.ci/readers
	@echo "skipped: the tests against real Slurm; see docs/slurm.md"

# More kills, more random graphs, errors against scatter, and some fuzzing.
test-long:
	$(GO) test ./cmd/blockspin -run Kill -v -kills 200
	$(GO) test ./cmd/blockspin -run Manual -v -timeout 2h -manual-seconds 3000
	$(GO) test ./runner -run Cached -rapid.checks 500 -rapid.seed 2
	$(GO) test ./stages/dimensions -run Scatter -v -seeds 20
	$(GO) test ./schema -run - -fuzz FuzzLoad -fuzztime $(FUZZTIME)
	$(GO) test ./runner/slurm -run - -fuzz FuzzParsers -fuzztime $(FUZZTIME)
	$(GO) test ./stages/importing -run - -fuzz FuzzReaders -fuzztime $(FUZZTIME) -fuzzminimizetime 1x
	$(GO) test ./stages/internal/dataset -run - -fuzz FuzzParseDecimal -fuzztime $(FUZZTIME)
	$(GO) test ./artifacts -run - -fuzz FuzzStoreReaders -fuzztime $(FUZZTIME)
	$(GO) test ./artifacts -run - -fuzz FuzzReadSafetensors -fuzztime $(FUZZTIME)
	$(GO) test ./artifacts -run - -fuzz FuzzOpenArchive -fuzztime $(FUZZTIME)
	$(GO) test ./artifacts -run - -fuzz FuzzArchiveLists -fuzztime $(FUZZTIME)

# The tests of cmd start themselves again, which emulation of one process cannot follow.
ARM64_TESTS ?= $(filter-out blockspin/cmd/%,$(shell $(GO) list ./...))
test-arm64:
	GOARCH=arm64 $(GO) test -vet off -timeout 60m -exec qemu-aarch64 $(ARM64_TESTS)

# Fused multiplications are written out, so that floating-point results are the same on every card.
compile_ptx = $(CUDA_HOME)/bin/nvcc -std=c++17 -fmad=false -ptx -arch=compute_75 -o $(1) $(CUDA)/kernels/kernels.cu

ptx:
	$(call compile_ptx,$(CUDA)/kernels/kernels.ptx)

bin/emulator/libcuda.so.1: $(wildcard $(CUDA)/emulator/* $(CUDA)/kernels/*.cu*)
	mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 -ffp-contract=off -fno-strict-aliasing -Wall -Werror -Wno-unknown-pragmas -shared -fPIC \
		-I $(dir $(firstword $(wildcard $(CUDA_HOME)/include/cuda.h $(CUDA_HOME)/targets/*/include/cuda.h))) \
		-o $@ $(CUDA)/emulator/libcuda.cpp

# Needs no GPU. The tests load the emulator in place of the driver.
test-cuda: bin/emulator/libcuda.so.1
	$(call compile_ptx,bin/kernels.ptx)
	cmp bin/kernels.ptx $(CUDA)/kernels/kernels.ptx || { echo "the embedded PTX is out of date; run make ptx"; exit 1; }
	set -e; for target in 75 80 86 89 90; do \
		$(CUDA_HOME)/bin/ptxas -arch sm_$$target --warn-on-spills --warning-as-error -o bin/kernels.cubin bin/kernels.ptx; \
	done
	LD_LIBRARY_PATH=$(CURDIR)/bin/emulator $(GO) test -tags cuda -count 1 -run CUDA ./$(CUDA) ./stages ./cmd/blockspin

validate:
	$(GO) run ./cmd/validate $(ONLY)

bench: build
	$(GO) run ./cmd/bench -python $(PYTHON) $(ONLY)

docs: build
	bin/blockspin schema --markdown > docs/reference.md

lint:
	$(GO) vet ./...
	golangci-lint run --build-tags cuda ./...
	cd $(SIMD)/gen && $(GO) vet . && golangci-lint run

# The generator reads the package's types, so it needs a build without the kernels.
generate:
	$(GO) build -C $(SIMD)/gen -o $(CURDIR)/bin/_gen/gen .
	set -e; for arch in amd64 arm64; do \
		GOFLAGS=-tags=purego bin/_gen/gen -arch $$arch -pkg simd -out bin/_gen/kernels_$$arch.s -stubs bin/_gen/kernels_$$arch.go; \
	done
	mv bin/_gen/kernels_* $(SIMD)
