"""One expression tree: printed, parsed, and exported to each language."""
