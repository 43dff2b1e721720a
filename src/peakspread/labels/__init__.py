"""Read labels. Every source produces `Annotations`, and `Labels` says what they come to."""
