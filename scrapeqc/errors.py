"""The one error that callers need to catch."""


class InputError(Exception):
    """Data, rules or thresholds that cannot be read. The message names the cause."""
