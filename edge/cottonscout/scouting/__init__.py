"""Scouting a field with a camera: all that the app does, apart from drawing it."""
