"""The tie-breaks of individual events, by FIDE's Handbook C.07."""
