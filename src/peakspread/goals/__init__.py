"""What the user wants of the labeling. A goal says which rows to ask about next, and when to stop."""
