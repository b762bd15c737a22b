"""Offline HTML pages and their plots. No torch."""
