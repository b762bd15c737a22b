"""Array functions for fundus photographs. No torch."""
