"""Readers of the formats of earlier releases. A model from such a file must predict as it did, for good.

Where today's code would read a cell or score a row differently, a subclass here keeps the earlier way.
The rest of the package knows nothing of these.
"""
