"""GAP folders: an agent's prompts, limits, skills, tools and hooks as files."""
