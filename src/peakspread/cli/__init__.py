"""The top layer: the command line, table files and the report."""
