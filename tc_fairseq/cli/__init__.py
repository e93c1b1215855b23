"""The tc-fairseq command. Each command imports what it needs when it runs, so that --help starts fast."""
