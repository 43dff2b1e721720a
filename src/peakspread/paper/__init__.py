"""The paper's method and its baselines, with the kernels that only they use."""
