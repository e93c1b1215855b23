"""Our networks as fairseq models."""
