"""One module for each command, each with a function `run`, and the steps that they share."""
