# Every target sets up what it needs, in .venv. Only Python, make and a C++ compiler are assumed.

PYTHON ?= $(or $(shell command -v python$(file <.python-version)),python3)
ROUNDS ?= 100000
SEED ?= 0
VENV := .venv
BUILD := build/venv
WIDE_KERNELS := ON
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)

PIP := $(VENV)/bin/python -m pip install --quiet
# Some tests run make themselves, and must not inherit this one's options.
PYTEST_THAT_BUILDS := MAKEFLAGS= $(VENV)/bin/pytest
CONFIGURE := $(VENV)/bin/cmake -S . -G Ninja -DRUSHLIGHT_TESTS=ON \
  -DCMAKE_PREFIX_PATH="$$(echo $(CURDIR)/$(VENV)/lib/python*/site-packages)"
CXX_FILES := $(shell find cpp python/bindings tests examples -name '*.cpp' -o -name '*.h' -o -name '*.cl')
CMAKE_FILES := $(shell find CMakeLists.txt cmake cpp python/bindings tests -name CMakeLists.txt -o -name '*.cmake')
HEAVY_OPENCL_TESTS := tests/opencl/test_models.py tests/ops/test_long_sums.py

.PHONY: demo test test-slow test-opencl test-packages test-no-avx test-arm sanitize sanitize-threads
.PHONY: sanitized compare benchmark benchmark-opencl fuzz lint format stubs clean

demo: $(VENV)/rushlight.stamp
	$(VENV)/bin/rushlight train

test: $(VENV)/rushlight.stamp $(VENV)/test.group
	$(VENV)/bin/ctest --test-dir $(BUILD) --output-on-failure --exclude-regex opencl
	$(PYTEST_THAT_BUILDS) -q

test-slow: $(VENV)/rushlight.stamp $(VENV)/test.group
	$(PYTEST_THAT_BUILDS) -q -m slow

# PoCL would otherwise compile each of some hundred kernels twice. Optimising one takes it seconds,
# so it does that only for the heavy tests. The other binaries must stay out of the user's cache.
test-opencl: export POCL_WORK_GROUP_SPECIALIZATION = 0
test-opencl: $(VENV)/rushlight.stamp $(VENV)/test.group
	$(VENV)/bin/ctest --test-dir $(BUILD) --output-on-failure --tests-regex opencl
	$(VENV)/bin/pytest -q -m opencl $(HEAVY_OPENCL_TESTS)
	POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable XDG_CACHE_HOME=$(CURDIR)/build/unoptimised \
	  $(VENV)/bin/pytest -q -m opencl $(HEAVY_OPENCL_TESTS:%=--ignore %)

compare: $(VENV)/rushlight.stamp $(VENV)/test.group $(VENV)/compare.group
	$(VENV)/bin/pytest -q -m pytorch

benchmark: $(VENV)/rushlight.stamp $(VENV)/benchmark.group $(VENV)/openvino.group
	$(VENV)/bin/python -m benchmarks --publish $(if $(WORKLOADS),--workloads $(WORKLOADS))

benchmark-opencl: $(VENV)/rushlight.stamp $(VENV)/opencl-benchmark.group
	$(VENV)/bin/python -m benchmarks.opencl

test-packages: $(VENV)/rushlight.stamp $(VENV)/test.group
	$(VENV)/bin/pytest -q -m packages

# The emulator does not follow into child processes, and NumPy's BLAS must match it.
test-no-avx: export OPENBLAS_CORETYPE = Nehalem
test-no-avx: $(VENV)/rushlight.stamp $(VENV)/test.group
	qemu-x86_64 -cpu Nehalem $(VENV)/bin/python -m pytest -q tests/ops/test_ops.py tests/ops/test_numbers.py \
	  -k 'not other_instruction_sets'

test-arm: $(VENV)/tools.stamp
	$(CONFIGURE) -B build/arm -DCMAKE_UNITY_BUILD=ON --toolchain cmake/arm-under-qemu.cmake
	$(VENV)/bin/cmake --build build/arm
	$(VENV)/bin/ctest --test-dir build/arm --output-on-failure --parallel 2 --exclude-regex 'opencl|damaged'

# Each sanitizer has an environment of its own, and its runtime is loaded before Python.
sanitize:
	$(MAKE) sanitized SANITIZERS=address,undefined RUNTIME=asan VENV=build/asan-venv BUILD=build/asan \
	  TESTS="-m 'not (slow or pytorch or opencl or packages or unsanitized)'"

# Every instruction set divides its work by the same code, and the fuzzer starts no threads of its own.
sanitize-threads:
	$(MAKE) sanitized SANITIZERS=thread RUNTIME=tsan VENV=build/tsan-venv BUILD=build/tsan \
	  WIDE_KERNELS=OFF SKIPPED='|damaged' \
	  TESTS="-k 'thread or workers or gil'"

sanitized: $(VENV)/rushlight.stamp $(VENV)/test.group
	$(VENV)/bin/ctest --test-dir $(BUILD) --output-on-failure --parallel 2 --exclude-regex 'opencl|symbol$(SKIPPED)'
	LD_PRELOAD="$$($(CXX) -print-file-name=lib$(RUNTIME).so) $$($(CXX) -print-file-name=libstdc++.so)" \
	  ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	  TSAN_OPTIONS=halt_on_error=1:suppressions=$(CURDIR)/tests/races.supp \
	  $(VENV)/bin/pytest -q --capture=sys $(TESTS)

fuzz: $(VENV)/rushlight.stamp $(VENV)/test.group
	$(CONFIGURE) -B build/fuzz -DRUSHLIGHT_SANITIZE=address,undefined
	$(VENV)/bin/cmake --build build/fuzz --target fuzz_files
	$(VENV)/bin/python -m tests.graph.frozen_table build/fuzz/corpus
	cd build/fuzz && tests/cpp/fuzz_files $(ROUNDS) $(SEED) corpus/*
	cd build/fuzz && tests/cpp/fuzz_files $(ROUNDS) $(SEED) $(CURDIR)/tests/fixtures/model-v1.safetensors

lint: $(VENV)/rushlight.stamp $(VENV)/lint.group
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/python tools/stubs.py --check
	$(VENV)/bin/python tools/format_table.py --check
	$(VENV)/bin/clang-format --dry-run --Werror $(CXX_FILES)
	$(VENV)/bin/python tools/tidy.py $(BUILD)

format: $(VENV)/lint.group
	$(VENV)/bin/ruff check --fix-only
	$(VENV)/bin/ruff format
	$(VENV)/bin/clang-format -i $(CXX_FILES)

stubs: $(VENV)/rushlight.stamp $(VENV)/lint.group
	$(VENV)/bin/python tools/stubs.py
	$(VENV)/bin/python tools/format_table.py

clean:
	rm -rf .venv build

$(VENV)/tools.stamp: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1' cmake ninja
	$(VENV)/bin/python -c 'import tomllib; print(*tomllib.load(open("$<", "rb"))["build-system"]["requires"], sep="\n")' > $(VENV)/build-requirements.txt
	$(PIP) -r $(VENV)/build-requirements.txt
	@touch $@

# Beside NumPy, OpenVINO depends only on its telemetry.
$(VENV)/openvino.group: private PIP += --no-deps
$(VENV)/%.group: $(VENV)/tools.stamp
	$(PIP) --group $*
	@touch $@

$(VENV)/rushlight.stamp: $(VENV)/tools.stamp $(CXX_FILES) $(CMAKE_FILES)
	@echo "Compiling Rushlight. The first build takes a few minutes."
	$(PIP) --no-build-isolation --editable . -C build-dir=$(BUILD) \
	  -C cmake.define.RUSHLIGHT_TESTS=ON -C cmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON \
	  -C cmake.define.RUSHLIGHT_WIDE_KERNELS=$(WIDE_KERNELS) \
	  -C cmake.define.CMAKE_UNITY_BUILD=$(if $(SANITIZERS),ON,OFF) \
	  -C cmake.define.RUSHLIGHT_SANITIZE=$(SANITIZERS) -C install.strip=$(if $(SANITIZERS),false,true)
	@touch $@
