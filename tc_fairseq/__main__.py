"""`python -m tc_fairseq` is the `tc-fairseq` command."""

from tc_fairseq.cli.main import main

if __name__ == "__main__":
    main()
