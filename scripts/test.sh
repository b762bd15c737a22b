#!/usr/bin/env bash
# Runs the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh dev
# Two test processes of one thread each do more than one of two threads.
OMP_NUM_THREADS=1 exec .venv/bin/python -m pytest --numprocesses 2 "$@"
