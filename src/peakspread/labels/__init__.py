"""The labels that the user gave."""
