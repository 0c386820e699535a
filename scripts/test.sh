#!/usr/bin/env bash
# Installs what is missing, then runs every test: native, on MPI ranks, in the browser, and of the installed program.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh
cargo test --locked
cargo test --locked --no-default-features --features mpi --test cluster
# Built beforehand, so that the browser tests do not wait for the compiler.
cargo build --locked
cargo xtask web
npm test
tests/install.sh
echo "All tests passed."
