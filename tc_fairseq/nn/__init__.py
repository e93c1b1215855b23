"""The Transformer, in torch alone."""
