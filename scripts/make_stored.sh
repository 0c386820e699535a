#!/usr/bin/env bash
# Runs presets, and packs their results into stored/. All seven take about 20 minutes on two cores.
# Usage: SGDEM_DATA=DIR make_stored.sh [PRESET…]    (SGDEM names the program, by default the release build)
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
SGDEM_DATA=$(realpath "$SGDEM_DATA")
export SGDEM_DATA
[ $# -gt 0 ] || set -- "$root"/stored/*.zip
cd "$(mktemp -d)"
for name in "$@"; do
  name=$(basename "$name" .zip)
  "${SGDEM:-$root/target/release/sgdem}" run "$name"
  # The data set goes by its name again, and the files that follow from these five are left out.
  sed -i.orig "s|$SGDEM_DATA/||" "results/$name/experiment.toml"
  python3 -m zipfile --create "$root/stored/$name.zip" "results/$name"/{experiment.toml,runs.csv,curves.csv,groups.csv,meta.json}
done
echo "The whole folders are in $PWD/results"
