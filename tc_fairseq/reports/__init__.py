"""From a recipe's work folder to its tables."""
