"""The steps of a fit that a program may take by itself, as docs/large-data.md shows."""
