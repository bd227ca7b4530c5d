"""The shipped bundle, its trainable weights and its model card."""

from pathlib import Path

BUNDLE = Path(__file__).parent / "cotton"
