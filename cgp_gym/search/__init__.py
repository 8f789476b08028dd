"""The strategy interface, and racing. A strategy asks for episodes, and never sees an environment."""
