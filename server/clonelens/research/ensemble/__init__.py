"""The `deep` profile."""
