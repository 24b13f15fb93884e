"""Wrappers of claude-agent-sdk. Importing their modules needs the ``claude`` extra."""
