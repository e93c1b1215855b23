"""Datasets for fairseq."""
