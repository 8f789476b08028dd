"""From an observation to named inputs: numbers, tables and screens."""
