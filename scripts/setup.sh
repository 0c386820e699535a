#!/usr/bin/env bash
# Installs what the tests need and the machine lacks. System packages come from apt; elsewhere it names them.
set -euo pipefail
cd "$(dirname "$0")/.."

has() { command -v "$1" >/dev/null; }
missing=()
if [ "$(uname)" = Linux ]; then
  compgen -G '/usr/share/vulkan/icd.d/lvp_icd*' >/dev/null || missing+=(mesa-vulkan-drivers)
  compgen -G '/usr/lib*/libvulkan.so.1' >/dev/null || compgen -G '/usr/lib/*/libvulkan.so.1' >/dev/null || missing+=(libvulkan1)
fi
[ -n "${CHROMIUM:-}" ] || has chromium || has chromium-browser || has google-chrome || missing+=(chromium)
python=${PYTHON:-$([ "$(uname)" = Linux ] && echo /usr/bin/python3 || echo python3)}
"$python" -c 'import numpy, torch, torchvision' 2>/dev/null || missing+=(python3-torch python3-torchvision python3-numpy)
has mpirun || missing+=(openmpi-bin)
has mpicc && [ -f "$(mpicc --showme:incdirs | cut -d' ' -f1)/mpi.h" ] || missing+=(libopenmpi-dev)
[ "$(uname)" != Linux ] || compgen -G '/usr/lib/llvm-*/lib/libclang.so' >/dev/null || [ -n "${LIBCLANG_PATH:-}" ] || missing+=(libclang-dev)
has curl || missing+=(curl ca-certificates)
has npm || missing+=(nodejs npm)
has git || missing+=(git)

if [ ${#missing[@]} -gt 0 ]; then
  has apt-get || { echo "Please install: ${missing[*]} (Debian's names). CHROMIUM can name a browser, and PYTHON a Python." >&2; exit 1; }
  echo "Installing ${missing[*]}" >&2
  as_root=(env DEBIAN_FRONTEND=noninteractive)
  [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
fi

# Published weights (timm, Apache-2.0, 47 MB), which one test loads.
weights=target/models/resnet18.a1_in1k.safetensors
if [ ! -f $weights ]; then
  curl --fail --silent --show-error --location --retry 3 --create-dirs --output $weights.part \
    https://huggingface.co/timm/resnet18.a1_in1k/resolve/main/model.safetensors
  mv $weights.part $weights
fi

[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
scripts/wasm-cargo.sh --version
