"""A workspace that is kept current while it is edited. It knows no protocol."""
