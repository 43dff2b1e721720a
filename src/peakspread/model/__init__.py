"""What is learned from the labels: the members, their weights, the student and the classifier."""
