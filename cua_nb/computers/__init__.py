"""Computers: providers start and stop a machine; drivers move its pixels and input."""
