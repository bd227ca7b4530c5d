"""Self-contained HTML pages: a model's figures, and an audit's contact sheets."""
