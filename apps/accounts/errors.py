"""Why a service refused. Each message is a sentence that can be shown to the user."""


class ServiceError(Exception):
    status_code: int

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class Invalid(ServiceError):
    """The input is wrong. `field` names the argument at fault, where there is one."""

    status_code = 400

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class Forbidden(ServiceError):
    """The actor's role does not allow this."""

    status_code = 403


class WrongState(ServiceError):
    """This cannot be done to the object as it is now."""

    status_code = 409
