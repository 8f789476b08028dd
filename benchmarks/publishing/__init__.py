"""From the result files to the docs. A function named `x_table` fills the block `<!-- x_table -->`."""
