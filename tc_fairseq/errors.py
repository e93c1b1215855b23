"""The one error that users are meant to read."""


class UserError(ValueError):
    """Something is wrong with an input or an option. The message gives the cause and the cure."""
