"""Finding functions by their words, with BM25."""
