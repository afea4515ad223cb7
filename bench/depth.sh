#!/usr/bin/env bash
# Shows how a gradient's compile time and run time grow with the depth of the model. CXX and CXXFLAGS are honoured.
set -euo pipefail
export LC_ALL=C

cd "$(dirname "$0")"
compiler=${CXX:-g++}
read -ra flags <<<"-std=c++20 -O2 -march=native -DNDEBUG ${CXXFLAGS:-}"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

echo "- commit: $(git describe --always 2>/dev/null || echo unknown)"
echo "- compiler: $("$compiler" --version | sed -n 1p)"
echo "- flags: \`${flags[*]}\`"
echo "- CPU: $(sed -n '/^model name/{s/.*: //p;q;}' /proc/cpuinfo 2>/dev/null || uname -m)"
echo
echo "| model | layers | CPU seconds to compile | microseconds to run |"
echo "|---|--:|--:|--:|"

TIMEFORMAT='%U %S'
for kind in PLAIN RESIDUAL; do
  for layers in 2 4 8; do
    seconds=$({ time "$compiler" "${flags[@]}" -I ../include "-D$kind" "-DLAYERS=$layers" depth/model.cpp \
      -o "$scratch/model" 2>&3; } 2>&1)
    microseconds=$("$scratch/model")
    echo "$kind $layers $seconds $microseconds" |
      awk '{ printf "| %s | %d | %.1f | %d |\n", tolower($1), $2, $3 + $4, $5 }'
  done
done 3>&2
