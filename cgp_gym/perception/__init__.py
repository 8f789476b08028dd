"""Named scalar inputs, computed from any observation."""
