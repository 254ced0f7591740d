"""Failures that a user can act on."""


class CloneLensError(Exception):
    """One line that names the cause and, where there is one, the remedy. Commands exit with 2."""


class WriteError(CloneLensError):
    """A file could not be written, as on a full disk."""


class ModelUnavailableError(CloneLensError):
    """An encoder's files are neither on this machine nor downloadable."""
