#!/usr/bin/env bash
# Segments and measures a sample photograph (CC0, from scikit-image) into demo/.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh
photograph=$(.venv/bin/python -c "import skimage; print(skimage.__path__[0])")/data/retina.jpg
# A folder for each set of weights, as one folder never mixes models.
out=demo/$(cksum <bundles/vessel_lite/models/model.pt | cut -d' ' -f1)
.venv/bin/retina-monai segment "$photograph" --out "$out" --overlay --measure
echo "The mask is $PWD/$out/retina_vessels.png"
echo "See it on the photograph in $PWD/$out/retina_overlay.jpg"
