"""The parts of the `field` recipe, which makes the shipped model."""
