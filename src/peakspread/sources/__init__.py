"""Tables to label, wherever they are kept."""
