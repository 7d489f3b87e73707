# Each target installs the tools it needs under .toolchain/. See docs/building.md.

PRESET ?= release
# Passed to pytest: make test TESTS='tests/cli -k labels'
TESTS ?=

# Passed to bench/compare.py: make bench MODELS='models/ --threads 2'
MODELS ?= examples/demo

# make fuzz FUZZERS='graph spec' FUZZ_SECONDS=1200
FUZZERS ?= graph bytes options metadata spec
FUZZ_SECONDS ?= 60

BUILD := build/$(PRESET)
TOOLS := $(CURDIR)/.toolchain
MACHINE := $(shell uname -m)
BOOTSTRAP := python3 tools/bootstrap.py
PYTEST := python -m pytest -o 'pythonpath=tests $(BUILD)/python'
SOURCES = $(shell git ls-files --cached --others --exclude-standard '*.cc' '*.c' '*.h')

export PATH := $(TOOLS)/bin:$(PATH)
export DARTER_BUILD := $(CURDIR)/$(BUILD)
# Lets the cache serve every clone and every folder under build/.
export CCACHE_BASEDIR := $(CURDIR)

.PHONY: build configure demo test test-arm test-dist conformance bench bench-cases lint \
  format dist clean test-sanitizers fuzz test-threads soak
.NOTPARALLEL:

build: configure
	cmake --build $(BUILD)

configure:
	@$(BOOTSTRAP) build
	@cmake --preset $(PRESET) --log-level=WARNING

demo: configure
	cmake --build $(BUILD) --target darter_cli
	$(BUILD)/bin/darter run examples/demo/shapes.tflite examples/demo/triangle.png \
	  --labels examples/demo/labels.txt
	$(BUILD)/bin/darter bench examples/demo/shapes.tflite

test: build
	@$(BOOTSTRAP) build test
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error
	$(PYTEST) $(TESTS)

test-arm: export DARTER_BUILD := $(CURDIR)/build/arm
test-arm: export QEMU_LD_PREFIX := $(TOOLS)/aarch64-conda-linux-gnu/sysroot
test-arm:
	@$(BOOTSTRAP) build test arm
	@cmake --preset arm --log-level=WARNING
	cmake --build build/arm --target darter_tests darter_pipe
	ctest --test-dir build/arm --output-on-failure --no-tests=error
	python -m pytest tests/arm/parity.py

test-sanitizers fuzz: export UBSAN_OPTIONS ?= halt_on_error=1:print_stacktrace=1
test-sanitizers:
	@$(BOOTSTRAP) build
	@cmake --preset sanitizer --log-level=WARNING
	cmake --build build/sanitizer --target darter_tests
	build/sanitizer/tests/darter_tests --gtest_brief=1

# What the fuzzers learn, and each input that fails, stays in build/fuzz.
fuzz: configure
	@$(BOOTSTRAP) build test
	cmake --build $(BUILD) --target darter_python fuzz_seeds
	PYTHONPATH=tests:$(BUILD)/python python -m fuzz.seeds build/fuzz
	cd build/fuzz/graph && DARTER_TEST_SEEDS=12 $(DARTER_BUILD)/tests/fuzz/fuzz_seeds \
	  --gtest_brief=1 --gtest_filter='-*Soak*:*Limits*:*Memory*:*DeathTest*'
	@cmake --preset sanitizer --log-level=WARNING
	cmake --build build/sanitizer --target $(FUZZERS:%=fuzz_%)
	for name in $(FUZZERS); do \
	  build/sanitizer/tests/fuzz/fuzz_$$name build/fuzz/$$name -artifact_prefix=build/fuzz/$$name- \
	    -max_total_time=$(FUZZ_SECONDS) -timeout=20 -malloc_limit_mb=256 -max_len=65536 \
	    -entropic_scale_per_exec_time=1 || exit; \
	done

test-threads:
	@$(BOOTSTRAP) build
	@cmake --preset thread --log-level=WARNING
	cmake --build build/thread --target darter_tests
	build/thread/tests/darter_tests --gtest_brief=1

soak: configure
	cmake --build $(BUILD) --target darter_tests
	DARTER_SOAK=1000000 $(BUILD)/tests/darter_tests --gtest_filter='Soak.*'

conformance: build
	@$(BOOTSTRAP) build test
	$(PYTEST) tests/conformance --long

bench: configure
	@$(BOOTSTRAP) build bench
	cmake --build $(BUILD) --target darter_python
	PYTHONPATH=$(BUILD)/python python bench/compare.py $(MODELS)

bench-cases: configure
	@$(BOOTSTRAP) build test
	cmake --build $(BUILD) --target darter_python
	PYTHONPATH=$(BUILD)/python python bench/cases.py $(MODELS)

# The kernels are the same source at every level, so clang-tidy reads them at one.
lint:
	@$(BOOTSTRAP) build test lint
	@cmake --preset dev --log-level=WARNING
	@clang-format --dry-run --Werror $(SOURCES)
	ruff format --check
	ruff check
	mypy
	run-clang-tidy -quiet -p build/dev '^$(CURDIR)/(src|tests|examples)/'

format:
	@$(BOOTSTRAP) build lint
	@clang-format -i $(SOURCES)
	ruff check --fix-only
	ruff format

dist:
	@$(BOOTSTRAP) bootstrap build dist
	rm -rf dist
	python -m pip wheel . --quiet --no-build-isolation --no-deps --wheel-dir dist \
	  -C build-dir=build/dist -C also-for-311=true
	python -m wheel tags --remove --python-tag cp311 --platform-tag manylinux_2_28_$(MACHINE) dist/*.whl
	cpack --config build/dist/CPackConfig.cmake -B build/dist/package
	mv build/dist/package/darter-*.tar.gz dist/

# The front ends' tests, on the wheel in an environment of its own and on the unpacked archive.
INSTALLED := $(CURDIR)/build/installed
test-dist: export DARTER_BUILD := $(INSTALLED)/archive
test-dist: dist
	@$(BOOTSTRAP) build test
	rm -rf $(INSTALLED)
	python -m venv --system-site-packages --without-pip $(INSTALLED)/venv
	$(INSTALLED)/venv/bin/python -m pip install --quiet --no-deps dist/*.whl
	$(INSTALLED)/venv/bin/darter inspect examples/demo/shapes.tflite >/dev/null
	$(TOOLS)/cp311/bin/python -m venv --without-pip $(INSTALLED)/oldest
	python -m pip --python $(INSTALLED)/oldest install --quiet --no-compile dist/*.whl
	mkdir $(DARTER_BUILD)
	tar -xf dist/*.tar.gz -C $(DARTER_BUILD) --strip-components=1
	$(INSTALLED)/venv/bin/python -m pytest -o pythonpath=tests \
	  tests/c_api tests/cli tests/python tests/test_install.py tests/distribution.py

clean:
	rm -rf build dist
