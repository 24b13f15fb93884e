"""Grounders turn the description of an element into a point."""
