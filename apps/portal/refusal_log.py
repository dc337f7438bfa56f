import logging
from http import HTTPStatus


class BriefRefusals(logging.Filter):
    """Django logs a 403 with its traceback, which makes an ordinary refusal look like a crash."""

    def filter(self, record: logging.LogRecord) -> bool:
        if getattr(record, "status_code", None) == HTTPStatus.FORBIDDEN:
            record.exc_info = None
        return True
