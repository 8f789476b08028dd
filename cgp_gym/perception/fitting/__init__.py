"""Working out, from recorded play, which objects a screen or a grid shows and what they are to the player."""
