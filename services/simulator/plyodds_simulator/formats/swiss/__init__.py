"""The Swiss of individuals, paired by FIDE's Dutch system (Handbook C.04.3)."""
