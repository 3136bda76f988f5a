#!/usr/bin/env bash
# Installs the CPU OpenCL runtimes that lanewise is timed against, once, and prints the value for OCL_ICD_VENDORS.
set -euo pipefail

if ! command -v micromamba >/dev/null; then
  echo "Without micromamba the only peer is the system's PoCL. Intel's runtime is much harder to beat." >&2
  "$(dirname "$0")/../tools/install-packages.sh" bench >&2
  echo /etc/OpenCL/vendors
  exit
fi

# They get a prefix each: solved together, PoCL falls back to a version that does not know current CPUs.
root=${XDG_CACHE_HOME:-$HOME/.cache}/lanewise-peers
mkdir -p "$root/vendors"
for package in intel-opencl-rt 'pocl>=7'; do
  prefix=$root/${package%%>*}
  [ -d "$prefix/etc/OpenCL/vendors" ] || micromamba create -y -q -p "$prefix" -c conda-forge "$package" >&2
  cp "$prefix"/etc/OpenCL/vendors/*.icd "$root/vendors/"
done
echo "$root/vendors"
