"""What is wrong with a set of labelled photos, above all copies on both sides of a split."""
