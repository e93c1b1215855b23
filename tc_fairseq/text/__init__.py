"""Plain text, without torch: lines, subwords, the length rule, noise, word alignment and baseline compressors."""
