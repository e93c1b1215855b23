"""The tc-fairseq command. Heavy imports are lazy, so that --help and the light commands start fast."""
