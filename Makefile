# A front door to CMake. docs/building.md describes the targets and the variables.
BUILD = build
PREFIX = /usr/local
CMAKE_FLAGS =
ONLY =
BENCH_FLAGS =
FUZZ_SECONDS = 600

CONFIGURE = cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
PEERS = $(BUILD)/peers

.PHONY: all demo test fuzz bench pictures wheel install clean
.NOTPARALLEL:

all: $(BUILD)/build.ninja
	@cmake --build $(BUILD)

$(BUILD)/build.ninja: scripts/packages.txt
	@scripts/install-packages build
	@$(CONFIGURE) -DBUILD_TESTING=OFF

demo: all
	@scripts/demo $(BUILD)

test:
	@scripts/install-packages build test python
	@$(CONFIGURE) -DBUILD_TESTING=ON
	@cmake --build $(BUILD)
	@cd $(BUILD) && ctest --output-on-failure --no-tests=error $(if $(ONLY),-R "$(ONLY)")

fuzz:
	@scripts/install-packages build test python fuzz
	@CC=clang CXX=clang++ cmake -S . -B $(BUILD)/fuzz -G Ninja --log-level=WARNING -DTHALWEG_SANITIZE=fuzz \
		-DTHALWEG_FUZZ_SECONDS=$(FUZZ_SECONDS)
	@cmake --build $(BUILD)/fuzz --target tests/fuzz/all
	@cd $(BUILD)/fuzz && ctest --output-on-failure --no-tests=error -j "$$(nproc)" -R "^fuzz_$(ONLY)"

bench: $(BUILD)/build.ninja $(PEERS)/installed
	@scripts/install-packages bench python
	@$(CONFIGURE)
	@cmake --build $(BUILD)
	@$(PEERS)/bin/python bench/run.py $(BUILD) $(BENCH_FLAGS) $(ONLY)

$(PEERS)/installed: bench/requirements.txt
	@scripts/install-packages python
	@scripts/make-venv $(PEERS) $<

pictures: all
	@scripts/run-tutorial $(BUILD)/thalweg docs/tutorial

wheel:
	@scripts/install-packages build python
	@scripts/make-wheel $(BUILD)/wheel dist

install: all
	@cmake --install $(BUILD) --prefix "$$(realpath -m "$(PREFIX:~/%=$(HOME)/%)")"

clean:
	@cmake --build $(BUILD) --target clean
