"""Import this before `monailabel`.

MONAI Label imports pydicom-seg, for a DICOMweb store that this app has no use for. That library asks for the SOP
classes by their old module's name, which would hold the environment to pydicom 2, where photographs can't be read.
"""

import sys

import pydicom.uid

sys.modules.setdefault("pydicom._storage_sopclass_uids", pydicom.uid)
