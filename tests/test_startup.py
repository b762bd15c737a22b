import subprocess
import sys

PROGRAM = """
import sys
import numpy as np
import retina_monai
from retina_monai.startup import DEFERRED

retina_monai.segment(np.zeros((64, 64, 3), np.uint8))
assert not sys.modules.keys() & {*DEFERRED, "torch.distributed.optim"}, sys.modules.keys() & DEFERRED

import monai, torch
from ignite.handlers import checkpoint

blobs = torch.tensor([[[1.0, 1, 0, 1]]])
assert monai.transforms.KeepLargestConnectedComponent()(blobs.clone()).tolist() == [[[1, 1, 0, 0]]]  # scikit-image
assert monai.transforms.distance_transform_edt(blobs).tolist() == [[[2, 1, 0, 1]]]  # SciPy
monai.transforms.SaveImage(output_postfix="", separate_folder=False)(monai.data.MetaTensor(blobs))  # NiBabel
assert monai.transforms.LoadImage()("0.nii.gz").flatten().tolist() == [1, 1, 0, 1]
assert monai.utils.jupyter_utils.has_matplotlib and monai.utils.jupyter_utils.plt.figure()
assert monai.utils.WorkflowProfiler().get_times_summary_pd().empty
assert monai.data.CSVDataset(sys.modules["pandas"].DataFrame({"age": [61]}))[0] == {"age": 61}
assert not monai.utils.optional_import("scipy.no_such_part")[1]
assert not isinstance(torch.optim.SGD([blobs]), checkpoint.ZeroRedundancyOptimizer)
assert isinstance(object.__new__(torch.distributed.optim.ZeroRedundancyOptimizer), checkpoint.ZeroRedundancyOptimizer)
"""


def test_a_call_imports_no_optional_package_and_leaves_all_of_monai_working(tmp_path):
    run = subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
