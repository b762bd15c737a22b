#!/usr/bin/env bash
# Serves a folder of photographs with MONAI Label, making its environment if that is missing. See --help.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
venv=$root/.venv-label
needs=$root/retina_monai/label/requirements.txt
packages() { "$1/bin/python" -c "import sysconfig; print(sysconfig.get_path('purelib'))"; }
install() { "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile "$@"; }

VENV=.venv "$root/scripts/setup.sh"
if ! cmp -s "$needs" "$venv/installed" || [ "$root/.venv/pyvenv.cfg" -nt "$venv/installed" ]; then
  echo "Installing MONAI Label into $venv" >&2
  # It lies over .venv: PyTorch is not installed twice, and masks come from the same libraries as those of `segment`.
  "$root/.venv/bin/python" -m venv --clear --without-pip "$venv"
  "$venv/bin/python" -c "import sys; print(f'import site; site.addsitedir({sys.argv[1]!a})')" \
    "$(packages "$root/.venv")" >"$(packages "$venv")/core.pth"
  install --requirement "$needs"
  install --no-deps monailabel==0.8.5 pydicom-seg==0.4.1
  cp "$needs" "$venv/installed"
fi
exec "$venv/bin/python" -m retina_monai.label "$@"
