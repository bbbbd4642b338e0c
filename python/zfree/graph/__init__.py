"""Sparse pairwise graphical models, by score matching with an L1 penalty."""
