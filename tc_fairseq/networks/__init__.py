"""Translators, compressors and readers, and the spec that builds any of them."""
