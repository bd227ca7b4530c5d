"""The parts of the recipe that first segments a photo, then classifies it together with its mask."""
