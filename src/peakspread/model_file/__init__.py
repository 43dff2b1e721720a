"""Save and open fitted models. docs/model-file.md describes the format."""
