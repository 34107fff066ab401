# A front door to CMake. docs/building.md describes the targets and the variables.
BUILD ?= build
PREFIX ?= /usr/local
CMAKE_FLAGS ?=

CONFIGURE = cmake -S . -B "$(BUILD)" -G Ninja --log-level=WARNING $(CMAKE_FLAGS)

.PHONY: all test clean
.NOTPARALLEL:

all: $(BUILD)/build.ninja
	@cmake --build "$(BUILD)"

$(BUILD)/build.ninja: scripts/packages.txt
	@scripts/install-packages build
	@$(CONFIGURE) -DBUILD_TESTING=OFF

test:
	@scripts/install-packages build test
	@$(CONFIGURE) -DBUILD_TESTING=ON
	@cmake --build "$(BUILD)"
	@cd "$(BUILD)" && ctest --output-on-failure --no-tests=error $(if $(ONLY),-R "$(ONLY)")

clean:
	@cmake --build "$(BUILD)" --target clean
