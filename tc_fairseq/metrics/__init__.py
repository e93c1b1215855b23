"""Scores of system output, on a 0-100 scale, and whether a difference between two systems is significant."""
