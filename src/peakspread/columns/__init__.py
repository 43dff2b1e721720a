"""Turn a table's columns into the features and labels that the estimators take."""
