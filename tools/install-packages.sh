#!/usr/bin/env bash
# Installs the system packages that a job needs and this machine lacks, or prints the one command that does.
# usage: install-packages.sh build|lint|ci|bench|bench-checker
set -euo pipefail
python=${PYTHON:-python3}
missing=()

# need PACKAGE COMMAND...: PACKAGE is missing if COMMAND fails.
need() { "${@:2}" >/dev/null 2>&1 || missing+=("$1"); }
has_header() { [ -e "/usr/include/$1" ] || [ -e "/usr/local/include/$1" ]; }

has_llvm() {
  [ -e "${LLVM_DIR:-/nonexistent}/LLVMConfig.cmake" ] && return
  for config in /usr/lib/llvm-*/lib/cmake/llvm/LLVMConfig.cmake; do
    [[ $config =~ llvm-([0-9]+) ]] && ((BASH_REMATCH[1] >= 19)) && return
  done
  return 1
}

case ${1:-} in
  build)
    need g++ command -v g++ # clang uses its C++ library
    [ "${CXX:-clang++-19}" != clang++-19 ] || need clang-19 command -v clang++-19
    [ "${CXX:-clang++-19}" != clang++-19 ] || need libclang-rt-19-dev compgen -G '/usr/lib/llvm-19/lib/clang/19/lib/*/*tsan*'
    need cmake command -v cmake
    need ninja-build command -v ninja
    need llvm-19-dev has_llvm
    need libclang-19-dev compgen -G "${LLVM_DIR:-/usr/lib/llvm-*/lib/cmake/llvm}/../../libclangAST.a"
    need zlib1g-dev has_header zlib.h
    need libzstd-dev has_header zstd.h
    need libgtest-dev has_header gtest/gtest.h
    need libgmock-dev has_header gmock/gmock.h
    need gdb gdb -nx -batch -ex "python pass"
    need pocl-opencl-icd test -e /etc/OpenCL/vendors/pocl.icd # the tests' OpenCL device
    need openmpi-bin command -v mpirun
    need opencl-headers has_header CL/cl.h
    need libcereal-dev has_header cereal/cereal.hpp
    need python3-venv "$python" -c "import ensurepip"
    need python3-dev "$python" -c "import sysconfig; open(sysconfig.get_path('include') + '/Python.h')"
    ;;
  lint)
    need clang-format-19 command -v clang-format-19
    need clang-tidy-22 command -v "${RUN_CLANG_TIDY:-run-clang-tidy-22}"
    need git command -v git
    ;;
  ci)
    need ccache command -v ccache # or the wheel would compile everything again
    need chromium command -v chromium # for the test of the inspector's page
    ;;
  bench)
    need pocl-opencl-icd test -e /etc/OpenCL/vendors/pocl.icd
    ;;
  bench-checker)
    need oclgrind command -v oclgrind
    ;;
  *)
    echo "usage: $0 build|lint|ci|bench|bench-checker" >&2
    exit 2
    ;;
esac
((${#missing[@]})) || exit 0

if ! command -v apt-get >/dev/null; then
  echo "Install what Debian calls ${missing[*]}. Trying without them." >&2
  exit 0
fi

as_root=()
if ((EUID != 0)); then
  as_root=(sudo)
  # sudo may ask for a password only where somebody can type one.
  if ! command -v sudo >/dev/null || ! { sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v; }; }; then
    printf 'Some system packages are missing. Run this, then try again:\n\n' >&2
    printf '    sudo apt-get update && sudo apt-get install -y %s\n\n' "${missing[*]}" >&2
    exit 1
  fi
fi
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get update -qq
if ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"; then
  echo "Could not install ${missing[*]}. Debian 12 has them all; for LLVM's elsewhere, see apt.llvm.org." >&2
  exit 1
fi
