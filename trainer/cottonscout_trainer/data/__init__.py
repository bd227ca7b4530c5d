"""Labelled photos: reading, auditing and splitting them."""
