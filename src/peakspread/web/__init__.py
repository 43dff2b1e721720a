"""The labeling page: a small server over a job, and the scripts that the browser runs."""
