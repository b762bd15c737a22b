#!/usr/bin/env bash
# Trains a shipped bundle from scratch, as its shipped weights were:  retrain.sh BUNDLE DATA OUT [--override value]...
# DATA holds CHASE_DB1, HRF, FIVES, STARE, IOSTAR and ARIA. To ship the result, copy OUT/models into the bundle.
set -euo pipefail
bundle=$1 data=$2 out=$3
shift 3
configs=$(cd "$(dirname "$0")/../bundles/$bundle/configs" && pwd)

# HRF comes twice, as its labels have the most thin vessels. FIVES/test is named, as a test split must be.
learn="['$data/CHASE_DB1','$data/HRF','$data/HRF','$data/FIVES/test']"
choose="['$data/STARE','$data/IOSTAR','$data/ARIA']"
[ "$bundle" = vessel_lite ] || choose=$data/STARE # the papers' networks are slow to validate

exec "${PYTHON:-$configs/../../../.venv/bin/python}" -m monai.bundle run training \
  --config_file "['$configs/train.json','$configs/recipe_scratch.json']" \
  --dataset_dir "$learn" --validation_dir "$choose" --output_dir "$out" "$@"
