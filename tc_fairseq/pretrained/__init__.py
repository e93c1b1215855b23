"""Other people's weights as networks of ours, a module for each family."""
