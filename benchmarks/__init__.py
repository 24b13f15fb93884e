"""Ratios against cua-agent and noVNC, taken side by side. Run `python -m benchmarks`."""
