# Every target installs and builds what it needs. `make help` lists them.
PYTHON ?= python3
BUILD ?= build/make
CMAKE_OPTIONS ?=
# From release 22 on it passes over system headers, which took a third of its time.
RUN_CLANG_TIDY ?= run-clang-tidy-22
# make's own default is g++, which takes longer over this code.
ifeq ($(origin CXX),default)
CXX := clang++-19
endif
export PYTHON CXX RUN_CLANG_TIDY

bin := .venv/bin
pip_install := $(bin)/python -m pip install --quiet --disable-pip-version-check
# The package runs from python/, where CMake puts the libraries, so pip has nothing to compile.
# The path is all that it needs: pytest would warn of the import hook that comes with it.
install_extra = $(pip_install) --config-settings wheel.cmake=false --config-settings editable.mode=inplace -e '.[$(1)]' \
  && sed -i '/^import /d' .venv/lib/python*/site-packages/_*lanewise*.pth \
  && cp python/lanewise.pth .venv/lib/python3*/site-packages/
with_peers = $(if $(filter cuda,$(ARGS)),,benchmarks/peers.sh)
# `setup` and `wheel` compile alike, so that with ccache the second of them only links.
export CCACHE_BASEDIR := $(CURDIR)
# Or ccache would pass over every file that uses a precompiled header.
export CCACHE_SLOPPINESS := time_macros
cmake_options = -DCMAKE_UNITY_BUILD=ON $(if $(shell command -v ccache),-DCMAKE_CXX_COMPILER_LAUNCHER=ccache) $(CMAKE_OPTIONS)
configure = cmake -S . -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG' \
  -DPython_EXECUTABLE='$(CURDIR)/$(bin)/python' $(cmake_options)
cpp_files = $(shell git ls-files --cached --others --exclude-standard '*.cpp' '*.h')

.PHONY: help setup run test fuzz bench bench-checker bench-solvers latency wheel test-wheel lint format clean
.PHONY: numba-suite bench-compile bench-memory fuzz-inputs sanitize sanitize-quick vscode build-packages lint-packages
.PHONY: docs reference bench-forwarding bench-nvcc
.NOTPARALLEL:
.DEFAULT_GOAL := setup

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 15

setup: build-packages $(BUILD)/build.ninja ## Install what is missing, make .venv and build
	@cmake --build $(BUILD)

run: setup ## Run the heat diffusion example
	@$(bin)/python examples/heat.py

test: setup .venv/with-numba .venv/with-torch ## Run the C++ tests and the Python tests; ARGS go to pytest
	@cmake --build $(BUILD) --target core_tests
	$(BUILD)/core_tests --gtest_brief=1
	$(bin)/python -m pytest -q -n auto --maxprocesses 8 --timeout 300 $(ARGS)

fuzz: setup ## Compare thousands of random kernels with plain Python; try ARGS=--help
	PYTHONPATH=tests $(bin)/python -m random_kernels $(ARGS)

fuzz-inputs: setup ## Feed the compiler and the parsers bad input; try ARGS=--help
	PYTHONPATH=tests $(bin)/python -m fuzzing $(ARGS)

numba-suite: setup .venv/with-numba ## Download numba-cuda's own tests and run them on lanewise; try ARGS=--help
	$(bin)/python tests/numba_suite $(ARGS)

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

bench-nvcc: setup ## Time the build of a CUDA C++ program beside nvcc
	$(bin)/python benchmarks/build_time.py $(ARGS)

bench-forwarding: setup .venv/with-torch ## Time what the stand-ins for CuPy and PyTorch add to a call
	PYTHONPATH=$$(echo .venv/with-torch/lib/python3.??/site-packages) $(bin)/python benchmarks/forwarding.py

latency: setup .venv/bench.stamp ## Time launches, compiles, start-up, bandwidth and scaling; try ARGS=cuda
	$(with_peers) $(bin)/python benchmarks/latency.py $(ARGS)

# The two share a build folder, so the core is compiled once.
wheel: build-packages .venv/wheel.stamp ## Build the manylinux wheels of lanewise and lanewise-cpp in dist/
	@rm -rf dist build/plain-wheel
	CMAKE_ARGS='$(cmake_options)' $(bin)/python -m pip wheel --quiet --disable-pip-version-check --no-build-isolation \
	  --no-deps --config-settings 'build-dir=$(CURDIR)/build/{cache_tag}' --wheel-dir build/plain-wheel . ./packaging/cpp
	PATH="$(CURDIR)/$(bin):$$PATH" auditwheel repair --wheel-dir dist build/plain-wheel/lanewise-*.whl
	PATH="$(CURDIR)/$(bin):$$PATH" auditwheel repair --wheel-dir dist --exclude liblanewise.so build/plain-wheel/lanewise_cpp-*.whl

docs: .venv/docs.stamp ## Build the manual as a site, build/site/index.html
	$(bin)/python -m sphinx --quiet --fail-on-warning --fresh-env --conf-dir docs --doctree-dir build/doctrees . build/site

reference: setup ## Write the declarations and pages that come from the compiler, the parser and docstrings
	$(bin)/python tools/write_declarations.py
	$(bin)/python tools/write_reference.py

vscode: ## Build the extension for VS Code, dist/lanewise.vsix
	@mkdir -p dist
	cd editors/vscode && $(PYTHON) -m zipfile --create '$(CURDIR)/dist/lanewise.vsix' *

test-wheel: wheel ## Install those wheels in a new environment, and test them and the C++ examples there
	$(bin)/python -m pytest -q --timeout 300 --confcutdir tests/installed tests/installed --package="$$(echo dist/lanewise-*.whl)" $(ARGS)

# clang-tidy reads each source alone, so it also finds the missing includes that a unity build hides.
lint: build-packages lint-packages .venv/lint.stamp ## Check format, style and types
	@clang-format-19 --dry-run --Werror $(cpp_files)
	$(bin)/ruff format --check --quiet
	$(bin)/ruff check --quiet
	$(bin)/mypy
	@$(configure) -B build/lint -DCMAKE_UNITY_BUILD=OFF
	$(RUN_CLANG_TIDY) -quiet -p build/lint '^$(CURDIR)/(src|bindings)/'

format: build-packages lint-packages .venv/lint.stamp ## Format every source file
	@clang-format-19 -i $(cpp_files)
	$(bin)/ruff check --quiet --select I --fix
	$(bin)/ruff format --quiet

clean: ## Remove what was built and installed in this folder
	rm -rf build dist .venv python/lanewise/*.so python/lanewise/cmake $(addprefix python/lanewise_cpp/,bin clang include lib64)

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

# PyPI's PyTorch needs gigabytes of CUDA libraries, and conda-forge's CPU build none. Without it, its tests are skipped.
.venv/with-torch: | .venv/base.stamp
	@if command -v micromamba >/dev/null; then \
	  micromamba create --yes --quiet --prefix '$(CURDIR)/$@' --override-channels --channel conda-forge \
	    python=$$($(bin)/python -c 'import sysconfig; print(sysconfig.get_python_version())') 'pytorch=2.13=cpu_generic*' numpy; \
	else echo "micromamba is not installed, so PyTorch is left out"; fi

$(BUILD)/build.ninja: .venv/base.stamp
	$(configure) -DLANEWISE_PRECOMPILE_HEADERS=ON -B $(BUILD)
	@touch $@
