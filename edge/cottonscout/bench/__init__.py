"""Timing the engine on this device, for `bench`, the benchmark screen and the governor."""
