"""Plain text, without torch: words, sentences, subwords, the length rule, noise, alignment and baseline compressors."""
