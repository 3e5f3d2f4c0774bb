"""The one error that means "the input cannot be used", as opposed to a fault in blastkit."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""
