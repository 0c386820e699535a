#!/usr/bin/env bash
# Installs the program from its package and from a git URL, and runs quickstart with the sources gone.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
target=$(mkdir -p "${CARGO_TARGET_DIR:-target}" && cd "${CARGO_TARGET_DIR:-target}" && pwd)

# A build for clusters has nothing of a display in it.
crates=$(cargo tree --locked --no-default-features --features mpi --edges normal --prefix none)
if grep -E '^(egui|eframe|winit|rfd|wayland|x11|khronos-egl)' <<<"$crates"; then exit 1; fi

mkdir "$scratch/package" "$scratch/git"
cargo package --quiet --locked --no-verify --allow-dirty --target-dir "$scratch/packed"
tar -xzf "$scratch"/packed/package/sgdem-*.crate -C "$scratch/package" --strip-components 1
tar -c --exclude ./.git --exclude ./target --exclude ./node_modules . | tar -x -C "$scratch/git"
cd "$scratch"
git -C git init --quiet
git -C git add .
git -C git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit --quiet --message "A copy"

# The debug profile shares its compiled dependencies with the tests.
install() { cargo install --quiet --locked --debug --target-dir "$target" --root "installed-$1" "${@:2}"; }
install package --path package
install git --git "file://$scratch/git"
rm -rf package git
for source in package git; do
  "installed-$source/bin/sgdem" run quickstart --out "results-$source" | grep "beats plain SGD"
done
cmp results-package/runs.csv results-git/runs.csv
