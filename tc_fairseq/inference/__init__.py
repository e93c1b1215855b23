"""The Python API: trained models at work on plain text."""
