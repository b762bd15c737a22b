#!/usr/bin/env bash
# Makes .venv-stock, for the tests against the rest of MONAI. It is apart, as `import monai` loads MLflow if it can.
set -euo pipefail
cd "$(dirname "$0")/../.."
venv=.venv-stock
packages() { "$1/bin/python" -c "import sysconfig; print(sysconfig.get_path('purelib'))"; }
install() { "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile --no-warn-conflicts "$@"; }

cmp -s tests/stock/requirements.txt "$venv/installed" && exit
.venv/bin/python -m venv --clear --without-pip "$venv"
.venv/bin/python -c "import sys; print(f'import site; site.addsitedir({sys.argv[1]!a})')" \
  "$(packages .venv-label)" >"$(packages "$venv")/_label.pth" # by its name, read before holoscan's
install --requirement tests/stock/requirements.txt
install --no-deps monai-deploy-app-sdk==4.0.0 holoscan-cu13==4.6.0 wheel-axle-runtime
cp tests/stock/requirements.txt "$venv/installed"
