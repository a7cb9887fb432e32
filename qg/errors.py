"""The one exception that qg raises for anything a user can put right."""


class UserError(ValueError):
    """A mistake in a file, an option or the surroundings. Its message is one line that names the cause."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise UserError(message)
