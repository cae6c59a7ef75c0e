# Every target sets up what it needs, in .venv. Only Python, make and a C++ compiler are assumed.

PYTHON ?= python3
ROUNDS ?= 100000
SEED ?= 0
BUILD := build/venv
export PATH := $(CURDIR)/.venv/bin:$(PATH)

PIP := .venv/bin/python -m pip install --quiet
CXX_FILES := $(shell find cpp python/bindings tests examples -name '*.cpp' -o -name '*.h' -o -name '*.cl')
CMAKE_FILES := $(shell find CMakeLists.txt cmake cpp python/bindings tests -name CMakeLists.txt -o -name '*.cmake')

.PHONY: demo test test-slow test-opencl compare benchmark benchmark-opencl fuzz lint format stubs clean

demo: .venv/rushlight.stamp
	.venv/bin/rushlight train

test: .venv/rushlight.stamp .venv/test.group
	.venv/bin/ctest --test-dir $(BUILD) --output-on-failure --exclude-regex opencl
	.venv/bin/pytest -q

test-slow: .venv/rushlight.stamp .venv/test.group
	.venv/bin/pytest -q -m slow

# PoCL would otherwise compile each of some hundred kernels twice.
test-opencl: export POCL_WORK_GROUP_SPECIALIZATION = 0
test-opencl: .venv/rushlight.stamp .venv/test.group
	.venv/bin/ctest --test-dir $(BUILD) --output-on-failure --tests-regex opencl
	.venv/bin/pytest -q -m opencl

compare: .venv/rushlight.stamp .venv/test.group .venv/compare.group
	.venv/bin/pytest -q -m pytorch

benchmark: .venv/rushlight.stamp .venv/benchmark.group
	.venv/bin/python -m benchmarks --publish

benchmark-opencl: .venv/rushlight.stamp .venv/opencl-benchmark.group
	.venv/bin/python -m benchmarks.opencl

fuzz: .venv/rushlight.stamp .venv/test.group
	.venv/bin/cmake -S . -B build/fuzz -G Ninja -DRUSHLIGHT_TESTS=ON -DRUSHLIGHT_SANITIZE=ON \
	  -DCMAKE_PREFIX_PATH="$$(echo $(CURDIR)/.venv/lib/python*/site-packages)"
	.venv/bin/cmake --build build/fuzz --target fuzz_files
	.venv/bin/python -m tests.frozen_cases build/fuzz/corpus
	cd build/fuzz && tests/cpp/fuzz_files $(ROUNDS) $(SEED) corpus/*
	cd build/fuzz && tests/cpp/fuzz_files $(ROUNDS) $(SEED) $(CURDIR)/tests/fixtures/model-v1.safetensors

lint: .venv/rushlight.stamp .venv/lint.group
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/python tools/stubs.py --check
	.venv/bin/clang-format --dry-run --Werror $(CXX_FILES)
	.venv/bin/python tools/tidy.py $(BUILD)

format: .venv/lint.group
	.venv/bin/ruff check --fix-only
	.venv/bin/ruff format
	.venv/bin/clang-format -i $(CXX_FILES)

stubs: .venv/rushlight.stamp .venv/lint.group
	.venv/bin/python tools/stubs.py

clean:
	rm -rf .venv build

.venv/tools.stamp: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) 'pip>=25.1' cmake ninja
	.venv/bin/python -c 'import tomllib; print(*tomllib.load(open("$<", "rb"))["build-system"]["requires"], sep="\n")' > .venv/build-requirements.txt
	$(PIP) -r .venv/build-requirements.txt
	@touch $@

.venv/%.group: .venv/tools.stamp
	$(PIP) --group $*
	@touch $@

.venv/rushlight.stamp: .venv/tools.stamp $(CXX_FILES) $(CMAKE_FILES)
	@echo "Compiling Rushlight. The first build takes a few minutes."
	$(PIP) --no-build-isolation --editable . -C build-dir=$(BUILD) \
	  -C cmake.define.RUSHLIGHT_TESTS=ON -C cmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON
	@touch $@
