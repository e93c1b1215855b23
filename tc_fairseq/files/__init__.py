"""Files in and out: lines, records and tables, whole-or-nothing output, and work that is shared among processes."""
