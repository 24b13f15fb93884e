"""Recorded runs: their steps, and the folder that holds them."""
