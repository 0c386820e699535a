#!/usr/bin/env bash
# Runs cargo with a toolchain that has the wasm target, and installs one if there is none:
# through rustup where it can download, and otherwise from conda-forge.
set -euo pipefail
target=wasm32-unknown-unknown
conda_version=1.96.0
conda_rust=${XDG_CACHE_HOME:-$HOME/.cache}/sgdem/rust-$conda_version

has_target() { [ -d "$(rustc --print target-libdir --target $target)" ]; }

if ! has_target; then
  if [ -x "$conda_rust/bin/cargo" ] || ! rustup target add $target >&2; then
    if [ ! -x "$conda_rust/bin/cargo" ]; then
      command -v micromamba >/dev/null || { echo "The $target target needs rustup or micromamba." >&2; exit 1; }
      echo "Installing Rust $conda_version with the $target target from conda-forge." >&2
      micromamba create --yes --quiet --prefix "$conda_rust" --channel conda-forge \
        "rust=$conda_version" "rust-std-$target=$conda_version" >&2
    fi
    export PATH=$conda_rust/bin:$PATH RUSTC=$conda_rust/bin/rustc
    unset CARGO RUSTUP_TOOLCHAIN LD_LIBRARY_PATH
  fi
fi
exec cargo "$@"
