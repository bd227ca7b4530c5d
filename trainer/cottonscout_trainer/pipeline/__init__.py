"""`train`, stage by stage: plan, fit, package, calibrate, score and report."""
