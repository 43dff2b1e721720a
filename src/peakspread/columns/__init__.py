"""Choose which of a table's columns are features, and turn their cells into numbers."""
