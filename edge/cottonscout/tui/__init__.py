"""The terminal app: a thin shell over `cottonscout.scouting`."""
