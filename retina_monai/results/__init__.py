"""The result folder: its files, its records and its table. No torch."""
