"""Telling a failure that will pass, of the database, the storage or a disk, from any other."""

import errno
import sqlite3

from django import db

from apps.accounts.errors import ServiceError
from scrapeqc.disk import causes, is_disk_full

# The second is for a write-ahead log whose index has no room.
_SQLITE_FULL = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)
_SQLITE_AWAY = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
)
_POSTGRES_FULL = "53100"
# No connection, a deadlock, out of resources, shutting down, an I/O error, or a standby.
_POSTGRES_AWAY = ("08", "40", "53", "57P", "58", "25006")
_DISK_AWAY = (errno.EIO, errno.EROFS, errno.ESTALE, errno.ENOTCONN)
# By name, because importing botocore would slow the start of every portal that has no bucket.
_BUCKET_AWAY = {
    "botocore.exceptions.ClientError",
    "botocore.exceptions.ConnectionError",
    "botocore.exceptions.CredentialRetrievalError",
    "botocore.exceptions.HTTPClientError",
    "botocore.exceptions.IncompleteReadError",
    "botocore.exceptions.NoCredentialsError",
}


class Outage(ServiceError):
    """Nothing is wrong with the request or the job, so it is worth repeating."""

    status_code = 503
    retry_after = 5


class DiskFull(Outage):
    status_code = 507
    retry_after = 30


class DatabaseAway(Outage):
    """If it went away during a commit, nobody knows whether that took effect."""


def outage_behind(error: BaseException | None) -> Outage | None:
    for cause in causes(error):
        if isinstance(cause, Outage):
            return cause
        if isinstance(cause, ServiceError | FileNotFoundError):
            return None
        if is_disk_full(cause) or _database_is_full(cause):
            return DiskFull("The portal's disk is full. Try again once room has been made on it.")
        if _database_is_away(cause):
            return DatabaseAway("The portal's database does not answer. Try again in a moment.")
        if _storage_is_away(cause):
            return Outage("The portal's file storage does not answer. Try again in a moment.")
    return None


def _database_is_full(error: BaseException) -> bool:
    return isinstance(error, db.Error) and (
        _sqlite_code(error) in _SQLITE_FULL or _sqlstate(error) == _POSTGRES_FULL
    )


def _database_is_away(error: BaseException) -> bool:
    if not isinstance(error, db.Error):
        return False
    if code := _sqlite_code(error):
        return code & 0xFF in _SQLITE_AWAY  # without its extension
    if state := _sqlstate(error):
        return state.startswith(_POSTGRES_AWAY)
    return isinstance(error, db.OperationalError | db.InterfaceError)  # no server gave a reason


def _sqlite_code(error: BaseException) -> int:
    return getattr(error.__cause__, "sqlite_errorcode", 0)


def _sqlstate(error: BaseException) -> str:
    return getattr(error.__cause__, "sqlstate", None) or ""


def _storage_is_away(error: BaseException) -> bool:
    if type(error).__name__ == "InvalidObjectState":  # one archived object, which stays so
        return False
    kinds = {f"{kind.__module__}.{kind.__name__}" for kind in type(error).__mro__}
    return bool(kinds & _BUCKET_AWAY) or getattr(error, "errno", None) in _DISK_AWAY
