"""FIDE's Tournament Report File, and the crosstable that it holds."""
