"""The Python calls, which `retina_monai` gives by their short names."""
