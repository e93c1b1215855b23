"""Networks on disk: saving, loading, migrating, averaging, warm starts and model folders. None of it needs fairseq."""
