"""Figures with intervals, from any predictions or from a bundle run through the engine."""
