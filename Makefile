# Every target installs and builds what it needs. `make help` lists them.
PYTHON ?= python3
BUILD ?= build/make
CMAKE_OPTIONS ?=
# make's own default is g++, which takes longer over this code.
ifeq ($(origin CXX),default)
CXX := clang++-19
endif
export PYTHON CXX

bin := .venv/bin
pip_install := $(bin)/python -m pip install --quiet --disable-pip-version-check
# The package runs from python/, where CMake puts the libraries, so pip has nothing to compile.
install_extra = $(pip_install) --config-settings wheel.cmake=false --config-settings editable.mode=inplace -e '.[$(1)]'
with_peers = $(if $(filter cuda,$(ARGS)),,benchmarks/peers.sh)
cpp_files = $(shell git ls-files --cached --others --exclude-standard '*.cpp' '*.h')

.PHONY: help setup run test fuzz bench bench-checker bench-solvers latency lint format clean build-packages lint-packages
.PHONY: bench-memory sanitize sanitize-quick
.PHONY: bench-compile fuzz-inputs
.NOTPARALLEL:
.DEFAULT_GOAL := setup

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 15

setup: build-packages $(BUILD)/build.ninja ## Install what is missing, make .venv and build
	@cmake --build $(BUILD)

run: setup ## Run the heat diffusion example
	@$(bin)/python examples/heat.py

test: setup .venv/with-numba ## Run the C++ tests and the Python tests; ARGS go to pytest
	@cmake --build $(BUILD) --target core_tests
	$(BUILD)/core_tests --gtest_brief=1
	$(bin)/python -m pytest -q -n auto --maxprocesses 8 --timeout 300 $(ARGS)

fuzz: setup ## Compare thousands of random kernels with plain Python; try ARGS=--help
	PYTHONPATH=tests $(bin)/python -m random_kernels $(ARGS)

fuzz-inputs: setup ## Feed the compiler and the parsers bad input; try ARGS=--help
	PYTHONPATH=tests $(bin)/python -m fuzzing $(ARGS)

sanitize: setup ## Run the C++ tests under the address, undefined-behaviour and thread sanitizers
	@cmake --build $(BUILD) --target $@

sanitize-quick: setup ## The same for only the code in which threads meet
	@cmake --build $(BUILD) --target $@

bench: setup .venv/bench.stamp ## Time kernels beside hand-written twins; try ARGS=cuda or ARGS=--help
	$(with_peers) $(bin)/python benchmarks/compare.py $(ARGS)

bench-checker: setup .venv/bench.stamp ## Time the checker beside Oclgrind
	@tools/install-packages.sh bench-checker
	$(bin)/python benchmarks/checking.py

bench-solvers: setup ## Time the linear solvers beside SciPy; try ARGS=cuda
	$(bin)/python benchmarks/solvers.py $(ARGS)

bench-memory: setup ## Show memory over a million launches and ten thousand compiles; try ARGS=cuda
	$(bin)/python benchmarks/memory.py $(ARGS)

bench-compile: setup ## Time the compiler on kernels of 200 and 2,000 lines
	$(bin)/python benchmarks/compile_time.py $(ARGS)

latency: setup .venv/bench.stamp ## Time launches, compiles, start-up, bandwidth and scaling; try ARGS=cuda
	$(with_peers) $(bin)/python benchmarks/latency.py $(ARGS)

lint: build-packages lint-packages $(BUILD)/build.ninja .venv/lint.stamp ## Check format, style and types
	@clang-format-19 --dry-run --Werror $(cpp_files)
	$(bin)/ruff format --check --quiet
	$(bin)/ruff check --quiet
	$(bin)/mypy
	@cmake --build $(BUILD) --target build.ninja
	run-clang-tidy-19 -quiet -p $(BUILD) '^$(CURDIR)/(src|bindings)/'

format: build-packages lint-packages .venv/lint.stamp ## Format every source file
	@clang-format-19 -i $(cpp_files)
	$(bin)/ruff check --quiet --select I --fix
	$(bin)/ruff format --quiet

clean: ## Remove what was built and installed in this folder
	rm -rf build dist .venv python/lanewise/*.so

build-packages lint-packages: %-packages:
	@tools/install-packages.sh $*

.venv/base.stamp: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("lanewise needs Python 3.11 or later: set PYTHON")'
	$(PYTHON) -m venv .venv
	$(pip_install) $$($(bin)/python -c 'import tomllib; print(*tomllib.load(open("$<", "rb"))["build-system"]["requires"])')
	$(call install_extra,test)
	@touch $@

.venv/%.stamp: .venv/base.stamp
	$(call install_extra,$*)
	@touch $@

# Off the path, so that tests can run both with numba and without it.
.venv/with-numba: | .venv/base.stamp
	@rm -rf $@.partial
	$(pip_install) --target $@.partial numba
	@mv $@.partial $@

$(BUILD)/build.ninja: .venv/base.stamp
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2 \
	  -DPython_EXECUTABLE='$(CURDIR)/$(bin)/python' $(if $(shell command -v ccache),-DCMAKE_CXX_COMPILER_LAUNCHER=ccache) \
	  $(CMAKE_OPTIONS)
	@touch $@
