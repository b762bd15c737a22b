"""The error that users are meant to read."""


class InputError(ValueError):
    """A fault in what the user gave, told in one sentence that names the cause."""
