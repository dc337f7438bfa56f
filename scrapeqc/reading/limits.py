"""What a run may hold. Each limit is far above real use, and a refusal names it."""

from scrapeqc.errors import InputError

RECORD_BYTES = 16 * 2**20
FIELDS = 10_000
NESTING = 32
RUN_BYTES = 20 * 2**30
UNPACKED_BYTES = 50 * 2**30
FILES = 1_000_000
ARCHIVE_MEMBERS = 200_000
ARCHIVE_NESTING = 4
# Data may grow this many times when it is unpacked, and by any ratio while it is small.
RATIO = 500
ANY_RATIO_BYTES = 256 * 2**20


def record_too_large(place: str) -> InputError:
    return InputError(f"{place}: a record is larger than the limit of {RECORD_BYTES >> 20} MiB")


def too_many_fields(place: str) -> InputError:
    return InputError(f"{place}: there are more fields than the limit of {FIELDS:,}")


def too_deep(place: str) -> InputError:
    return InputError(f"{place}: a record is nested deeper than the limit of {NESTING} levels")


def check_ratio(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(ANY_RATIO_BYTES, RATIO * packed):
        raise InputError(f"{name} unpacks to more than the limit of {RATIO} times its size")


class Budget:
    """What the files of one run have used of its limits."""

    def __init__(self) -> None:
        self._files = self._members = self._bytes = self._unpacked = self._converted = 0

    def add_file(self, name: str, size: int) -> None:
        self._files += 1
        self._bytes += size
        if self._files > FILES:
            raise InputError(f"{name}: the run has more files than the limit of {FILES:,}")
        if self._bytes > RUN_BYTES:
            raise InputError(f"{name}: the run is larger than the limit of {RUN_BYTES >> 30} GiB")

    def add_members(self, name: str, count: int) -> None:
        self._members += count
        if self._members > ARCHIVE_MEMBERS:
            raise InputError(f"{name} has more members than the limit of {ARCHIVE_MEMBERS:,}")

    def add_unpacked(self, name: str, size: int) -> None:
        self._unpacked += size
        check_ratio(name, self._bytes, self._unpacked)
        self.add_converted(name, size)

    def add_converted(self, name: str, size: int) -> None:
        """No ratio applies, since a copy repeats names and marks that the file holds once."""
        self._converted += size
        if self._converted > UNPACKED_BYTES:
            raise InputError(
                f"{name}: the run unpacks to more than the limit of {UNPACKED_BYTES >> 30} GiB"
            )
