"""Finding, opening, checking and saving bundles."""
