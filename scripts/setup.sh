#!/usr/bin/env bash
# Makes .venv if it is missing and installs the project into it. An argument names extras, such as dev.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=${VENV:-.venv}
target=".${1:+[$1]}"
stamp="$venv/installed-${1:-core}"
cmp -s pyproject.toml "$stamp" && exit

[ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
install() { "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@"; }

# On Linux, PyPI's PyTorch brings gigabytes of CUDA. Without a GPU, look for a CPU build first: where pip is
# already set to look, then at PyTorch's own index.
if [ "$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1 && ! "$venv/bin/pip" show torch >/dev/null 2>&1; then
  echo "Installing PyTorch for the CPU" >&2
  install "torch==2.13.0+cpu" 2>/dev/null ||
    install --retries 1 torch --index-url https://download.pytorch.org/whl/cpu ||
    echo "No CPU build was found, so the full one follows" >&2
fi
echo "Installing retina-monai into $venv" >&2
install --editable "$target"
cp pyproject.toml "$stamp"
