"""Runs of statements that were copied: seeds find them, and they grow statement by statement."""
