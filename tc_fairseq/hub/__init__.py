"""Trained models on disk, and in use on plain text. None of it needs fairseq."""
