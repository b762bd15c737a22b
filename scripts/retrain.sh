#!/usr/bin/env bash
# Trains a shipped bundle from scratch, as its shipped weights were:  retrain.sh BUNDLE DATA OUT [--override value]...
# DATA holds CHASE_DB1, HRF, FIVES, STARE, IOSTAR and ARIA, and for vessel_lite and anatomy the table anatomy.csv with
# the files that it lists (see docs/anatomy.md). To ship the result, copy OUT/models into the bundle.
set -euo pipefail
bundle=$1 data=$(cd "$2" && pwd) out=$3
shift 3
configs=$(cd "$(dirname "$0")/../bundles/$bundle/configs" && pwd)
run() { "${PYTHON:-$configs/../../../.venv/bin/python}" -m monai.bundle run "$@"; }
train() { run training "$@"; }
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

first=$out
[ "$bundle" != vessel_lite ] || first=$out/training/round1
[ -n "${FIRST_ROUND:-}" ] || train --config_file "['$configs/train.json','$configs/recipe_scratch.json']" \
  --dataset_dir "[$learn]" --validation_dir "$choose" --output_dir "$first" "$@"
[ "$bundle" = vessel_lite ] || exit 0

# The first round labels IDRiD's diabetic eyes, from four mirrored views. The second learns from those too, less
# what was marked inside a lesion. FIRST_ROUND may name a bundle that is already trained.
first=${FIRST_ROUND:-$first} diabetic=$out/training/diabetic.csv taught=$out/training/taught.csv
awk -F, -v data="$data" -v diabetic="$diabetic" -v taught="$taught" '
  NR == 1 { for (n = 1; n <= NF; n++) column[$n] = n; print "path" >diabetic; print "path,label,not_vessel,subject" >taught }
  $column["split"] == "train" && $column["lesions"] {
    image = name = $column["image"]; gsub(/.*\/|\..*/, "", name)
    printf "\"%s/%s\"\n", data, image >diabetic
    printf "\"%s/%s\",labels/%s_vessels.png,\"%s/%s\",%s\n", data, image, name, data, $column["lesions"], name >taught
  }' "$data/anatomy.csv"
mirrored="{'_target_':'retina_monai.inferers.MirrorInferer','inferer':'@inferer','views':[[],[2],[3],[2,3]]}"
run inference --config_file "$first/configs/inference.json" --segmenter::inferer "$mirrored" \
  --dataset_dir "$diabetic" --output_dir "$out/training/labels"
train --config_file "['$first/configs/train.json','$configs/recipe_self_training.json']" \
  --dataset_dir "[$learn,$learn,$learn,'$taught']" --validation_dir "$choose" --output_dir "$out" "$@"
