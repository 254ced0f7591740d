"""Compares encoders and their ensembles across data sets, by the paper's method."""
