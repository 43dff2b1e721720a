"""All that is built from the features alone: the space, the landmarks, their graphs and the clusters."""
