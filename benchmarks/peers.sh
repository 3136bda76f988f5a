#!/usr/bin/env bash
# Installs the CPU OpenCL runtimes and ISPC, which lanewise is timed against, and runs a command that can use them.
# usage: peers.sh COMMAND...
set -euo pipefail

if ! command -v micromamba >/dev/null; then
  echo "Without micromamba the only peer is the system's PoCL. Intel's runtime is much harder to beat." >&2
  "$(dirname "$0")/../tools/install-packages.sh" bench >&2
  OCL_ICD_VENDORS=/etc/OpenCL/vendors exec "$@"
fi

# They get a prefix each: solved together, PoCL falls back to a version that does not know current CPUs.
root=${XDG_CACHE_HOME:-$HOME/.cache}/lanewise-peers
mkdir -p "$root/vendors"
for package in intel-opencl-rt 'pocl>=7'; do
  prefix=$root/${package%%>*}
  [ -d "$prefix/etc/OpenCL/vendors" ] || micromamba create -y -q -p "$prefix" -c conda-forge "$package" >&2
  cp "$prefix"/etc/OpenCL/vendors/*.icd "$root/vendors/"
done
[ -x "$root/ispc/bin/ispc" ] || micromamba create -y -q -p "$root/ispc" -c conda-forge ispc >&2
export PATH=$PATH:$root/ispc/bin

# Intel's runtime needs a newer libstdc++ than NumPy would load from the system, and is passed over in silence without it.
OCL_ICD_VENDORS=$root/vendors LD_PRELOAD=$root/intel-opencl-rt/lib/libstdc++.so.6 exec "$@"
