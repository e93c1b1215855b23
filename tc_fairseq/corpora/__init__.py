"""Public data sets, a module for each: its forms, its cleaning, and where it comes from."""
