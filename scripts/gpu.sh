#!/usr/bin/env bash
# All that needs a GPU, in calls of under ten minutes:  gpu.sh STAGE DATA OUT [option for the stage's script]...
# The stages are tests, speed, bundles, anatomy, papers and experiments; docs/gpu.md says what each does.
# DATA is the public sets, or what pack_data.py made of them. OUT gets a log and a few archives. Unfinished work stays
# in WORK, and the same call goes on with it. The project need not be installed.
set -euo pipefail
stage=$1 data=$(realpath "$2") out=$(realpath -m "$3")
shift 3
cd "$(dirname "$0")/.."
export PYTHON=${PYTHON:-python3} PYTHONPATH=$PWD${PYTHONPATH:+:$PYTHONPATH} PYTHONUNBUFFERED=1
work=$(realpath -m "${WORK:-build/gpu}") minutes=${MINUTES:-6} limit=${LIMIT_SECONDS:-560}
mkdir -p "$out" "$work"
exec > >(tee -ia "$out/$stage.log") 2>&1

# What `timeout` runs is in a process group of its own, which Ctrl-C does not reach.
pass_on_interrupts() { trap 'kill $(jobs -p); exit 130' INT TERM; }
pass_on_interrupts

in_time() {
  pass_on_interrupts
  timeout -k 10 "$((limit > SECONDS ? limit - SECONDS : 1))" "$@" &
  wait $! && return
  local status=$?
  [ $status != 124 ] || echo "The time is up; give the same command again."
  return $status
}

a_round() { awk "BEGIN { print $minutes / $1 }"; }

archive() { # NAME BUNDLE
  [ ! -e "$data/originals.json" ] || "$PYTHON" scripts/pack_data.py credit "$data" "$2"
  tar -czf "$out/$1.tar.gz" -C "$2" --exclude ./training .
}

retrain() {
  in_time scripts/retrain.sh "$1" "$data" "$work/$1" "${@:2}"
  archive "$1" "$work/$1"
}

experiments() { # the tables so far, even where the time is up
  local status=0
  in_time "$PYTHON" scripts/experiments.py "$data" "$work/$stage" --no-maps "$@" || status=$?
  (cd "$work/$stage" && shopt -s nullglob && tar -czf "$out/$stage.tar.gz" protocol.json ./*.csv)
  return $status
}

case $stage in
tests) # only these files, as the others import more packages
  mapfile -t files < <(grep -rl --include 'test_*.py' mark.cuda tests)
  in_time "$PYTHON" -m pytest -q -m cuda "${files[@]}" "$@"
  ;;
speed)
  benchmark() { echo "$*" && in_time "$PYTHON" "$@"; }
  several=(-m torch.distributed.run --nproc_per_node "${PROCESSES:-4}" --local_addr 127.0.0.1)
  several+=(--rdzv_backend c10d --rdzv_endpoint 127.0.0.1:0)
  benchmark scripts/benchmark_executor.py "$@"
  benchmark "${several[@]}" scripts/benchmark_executor.py "$@"
  benchmark "${several[@]}" scripts/benchmark_executor.py --count 1000 --side 2830 "$@"
  benchmark "${several[@]}" scripts/benchmark_executor.py --count 1000 --anatomy "$@"
  ;;
bundles) # side by side, as none fills a large GPU
  start() { retrain "$@" --max_epochs 3 --workers 4 "${options[@]}" & jobs+=($!); }
  options=("$@") jobs=() status=0
  start vessel_lite --max_minutes "$(a_round 2)" --batch_size 16
  start msr_gan --max_minutes "$minutes" --batch_size 16
  start mranet --max_minutes "$minutes" --batch_size 64
  for job in "${jobs[@]}"; do wait "$job" || status=$?; done
  exit $status
  ;;
anatomy)
  retrain anatomy --max_minutes "$(a_round 3)" --batch_size 8 "$@"
  ;;
papers) # each paper's recipe, as far as it gets in the time
  experiments --recipe paper --only main_tables --sets CHASE_DB1_14_14 --jobs 2 \
    --overrides "{\"max_steps\": null, \"max_minutes\": $minutes, \"workers\": 4}" "$@"
  for bundle in msr_gan mranet; do archive "${bundle}_paper" "$work/papers/CHASE_DB1_14_14/$bundle/bundle"; done
  ;;
experiments) # those that are undecided
  experiments --only mranet_ablation losses discriminators --budget 3 --jobs 8 \
    --overrides '{"batch_size": 16, "workers": 1}' "$@"
  ;;
*) echo "The stage is tests, speed, bundles, anatomy, papers or experiments" && exit 2 ;;
esac
