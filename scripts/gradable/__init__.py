"""Fits the judgement behind the `gradable` column, on labels that damaged photographs give. See `__main__`."""
