"""Magics and widgets: presentation only."""
