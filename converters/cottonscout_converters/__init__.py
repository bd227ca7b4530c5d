"""Keras to TFLite and Core ML, checked against the original."""
