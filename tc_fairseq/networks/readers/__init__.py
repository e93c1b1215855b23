"""Readers: a Hugging Face encoder, aided or not, under a head for SQuAD, RACE or NLI."""
