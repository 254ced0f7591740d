"""The files of a reference index. docs/reference-corpora.md describes the format."""
