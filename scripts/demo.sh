#!/usr/bin/env bash
# Finds and measures the arteries, veins and disc of a sample photograph (CC0, from scikit-image) into demo/.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh
photograph=$(.venv/bin/python -c "import skimage; print(skimage.__path__[0])")/data/retina.jpg
# A folder for each set of weights, as one folder never mixes models.
out=demo/$(cat bundles/{vessel_lite,anatomy}/models/model.pt | cksum | cut -d' ' -f1)
.venv/bin/retina-monai segment "$photograph" --out "$out" --anatomy --overlay --measure
echo "The masks and results.csv are in $PWD/$out"
echo "See them on the photograph in $PWD/$out/retina_overlay.jpg"
