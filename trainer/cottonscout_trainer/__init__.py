"""Training on a host: data, networks, recipes, tuning, evaluation and reports."""
