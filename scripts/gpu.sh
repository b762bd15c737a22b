#!/usr/bin/env bash
# All that needs a GPU, in calls of under ten minutes:  gpu.sh tests|bundles|anatomy|experiments DATA OUT
# DATA is the public sets, or what pack_data.py made of them. The project need not be installed.
set -euo pipefail
step=$1 data=$(realpath "$2") out=$(realpath -m "$3")
cd "$(dirname "$0")/.."
export PYTHON=${PYTHON:-python3} PYTHONPATH=$PWD${PYTHONPATH:+:$PYTHONPATH} PYTHONUNBUFFERED=1
mkdir -p "$out"

retrain() {
  scripts/retrain.sh "$1" "$data" "$out/$1" "${@:2}" >"$out/$1.log" 2>&1
  [ ! -e "$data/originals.json" ] || "$PYTHON" scripts/pack_data.py credit "$data" "$out/$1"
  tail -n 1 "$out/$1.log"
}

case $step in
tests)
  "$PYTHON" -m pytest -q -k cuda
  "$PYTHON" scripts/benchmark.py speed --ours "$PYTHON -m retina_monai segment {images} --out {out}" --long 400
  ;;
bundles) # side by side, as none fills a large GPU
  budget=(--max_minutes 7 --max_epochs 3 --workers 4)
  retrain vessel_lite "${budget[@]}" --batch_size 16 &
  retrain msr_gan "${budget[@]}" --batch_size 16 &
  retrain mranet "${budget[@]}" --batch_size 64 &
  for job in $(jobs -p); do wait "$job"; done
  ;;
anatomy) # three rounds of two minutes
  retrain anatomy --max_minutes 2 --batch_size 8
  ;;
experiments) # call it again until it has nothing left to do
  timeout 570 "$PYTHON" scripts/experiments.py "$data" "$out/experiments" --budget "${BUDGET:-1}" || [ $? = 124 ]
  ;;
*) echo "The step is tests, bundles, anatomy or experiments" >&2 && exit 2 ;;
esac
