"""Going back: replay, fork, ask, and runs as code."""
