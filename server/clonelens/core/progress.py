"""How long work tells its front end what is going on."""


class Observer:
    """Hears nothing. Front ends override what they show."""

    def progress(self, stage: str, done: int, total: int) -> None:
        """Called between small batches. Raising here abandons the work and leaves the engine usable."""

    def notice(self, message: str) -> None:
        """Something that the user should know, and that does not stop the run."""


SILENT = Observer()
