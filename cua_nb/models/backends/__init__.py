"""Backends carry a request body to a model, wherever it runs, and bring back its reply."""
