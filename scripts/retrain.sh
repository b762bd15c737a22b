#!/usr/bin/env bash
# Trains a shipped bundle from scratch, as its shipped weights were:  retrain.sh BUNDLE DATA OUT [--override value]...
# DATA holds CHASE_DB1, HRF, FIVES, STARE, IOSTAR and ARIA. To ship the result, copy OUT/models into the bundle.
set -euo pipefail
bundle=$1 data=$(cd "$2" && pwd) out=$3
shift 3
configs=$(cd "$(dirname "$0")/../bundles/$bundle/configs" && pwd)

# In CHASE_DB1's training split, the first observer marked a fifth more than the second in children 1 to 7, and less
# in 8 to 10. Learning from the leaner label of each child gives the network one convention to follow.
mkdir -p "$out/training"
chase=$out/training/chase.csv
echo path,label,subject >"$chase"
for id in {01..07}{L,R}_2ndHO {08..10}{L,R}_1stHO; do
  echo "\"$data/CHASE_DB1/Image_${id:0:3}.jpg\",\"$data/CHASE_DB1/Image_$id.png\",CHASE_${id:0:2}" >>"$chase"
done

# HRF comes twice, as its labels have the most thin vessels. FIVES/test is named, as a test split must be.
learn="'$chase','$data/HRF','$data/HRF','$data/FIVES/test'"
[ "$bundle" != mranet ] || learn="'$chase',$learn" # it fits CHASE_DB1 least well, so that comes twice too
choose="['$data/STARE','$data/IOSTAR','$data/ARIA']"
[ "$bundle" = vessel_lite ] || choose=$data/STARE # the papers' networks are slow to validate

exec "${PYTHON:-$configs/../../../.venv/bin/python}" -m monai.bundle run training \
  --config_file "['$configs/train.json','$configs/recipe_scratch.json']" \
  --dataset_dir "[$learn]" --validation_dir "$choose" --output_dir "$out" "$@"
