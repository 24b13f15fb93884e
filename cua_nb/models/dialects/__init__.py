"""Dialects: one wire format each, to and from our conversation and actions."""
