"""The learn loop, and all that a run keeps, logs and saves."""
