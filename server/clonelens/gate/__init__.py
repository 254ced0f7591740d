"""Decides whether a change adds clones or lets copies drift apart."""
