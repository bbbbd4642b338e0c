"""Score matching for exponential families."""
