"""The one beam loop, and what it knows of a model."""
