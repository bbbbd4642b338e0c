"""What each pairwise family sums over the rows, and the quadratic that the sums give."""
