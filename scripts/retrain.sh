#!/usr/bin/env bash
# Trains a shipped bundle from scratch, as its shipped weights were:  retrain.sh BUNDLE DATA OUT [--override value]...
# DATA holds CHASE_DB1, HRF, FIVES, STARE, IOSTAR and ARIA, and for anatomy the table anatomy.csv with the files that
# it lists (see docs/anatomy.md). To ship the result, copy OUT/models into the bundle.
set -euo pipefail
bundle=$1 data=$(cd "$2" && pwd) out=$3
shift 3
configs=$(cd "$(dirname "$0")/../bundles/$bundle/configs" && pwd)
train() { "${PYTHON:-$configs/../../../.venv/bin/python}" -m monai.bundle run training "$@"; }
mkdir -p "$out/training"

if [ "$bundle" = anatomy ]; then
  # Until the last round, every fifth of IDRiD's training rows is held out, to show how disc and fovea are doing.
  held_out=$out/training/held_out.csv unlabelled=$out/training/unlabelled.csv
  awk -F, -v OFS=, -v data="$data" '
    NR == 1 { for (n = 1; n <= NF; n++) column[$n] = n; split("image artery_vein disc", files, " ") }
    NR > 1 { for (n in files) if ($column[files[n]]) $column[files[n]] = "\"" data "/" $column[files[n]] "\"" }
    $column["dataset"] == "IDRiD" && $column["split"] == "train" && ++rows % 5 == 0 { $column["split"] = "validation" }
    1' "$data/anatomy.csv" >"$held_out"
  { echo path && printf '"%s"\n' "$data"/CHASE_DB1/Image_{01..10}{L,R}.jpg "$data"/FIVES/test/Original/*.png; } >"$unlabelled"

  # The first round learns from the labels alone. Each later one goes on from the last, which labels all the rest.
  round() {
    train --config_file "['$1/train.json','$configs/recipe_$2.json']" \
      --dataset_dir "$3" --unlabelled_dir "['$unlabelled']" --output_dir "$4" "${@:5}"
  }
  round "$configs" scratch "$held_out" "$out/training/round1" "$@"
  round "$out/training/round1/configs" self_training "$held_out" "$out/training/round2" "$@"
  round "$out/training/round2/configs" self_training "$data/anatomy.csv" "$out" "$@"
  exit
fi

# In CHASE_DB1's training split, the first observer marked a fifth more than the second in children 1 to 7, and less
# in 8 to 10. Learning from the leaner label of each child gives the network one convention to follow.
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

train --config_file "['$configs/train.json','$configs/recipe_scratch.json']" \
  --dataset_dir "[$learn]" --validation_dir "$choose" --output_dir "$out" "$@"
