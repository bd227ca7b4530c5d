"""Keras networks, and the published weights that fill them."""
