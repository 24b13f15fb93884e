"""The one loop: observe, ask, gate, act, record."""
