"""The types that every other package shares. They know nothing of files, torch or MONAI."""
