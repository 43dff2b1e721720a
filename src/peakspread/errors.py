"""The one error for bad input. Any other exception is a bug of ours."""


class InputError(ValueError):
    """Something that the user can mend. The message names the cause, and no flag.

    `options` are the settings that get past it, each a name and perhaps a value, as in "decimal comma".
    Each interface spells them in its own way.
    """

    def __init__(self, message: str, *options: str) -> None:
        super().__init__(message)
        self.options = options
