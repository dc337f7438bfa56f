"""The supervised web server, whose uptime decides whether a silent robot is to blame."""

import time
from contextlib import suppress

from django import db

from apps.pipeline.listening import NOTE_EVERY, note_listening
from apps.pipeline.serving.child import Child


class WebServer(Child):
    noted_at = 0.0

    def tend(self) -> None:
        super().tend()
        now = time.monotonic()
        # Counted from its start too, so that one which dies at once is never noted.
        if self.running and now - max(self.noted_at, self.started_at) > NOTE_EVERY.total_seconds():
            self.noted_at = now
            with suppress(db.Error):  # the missing note is what tells of the outage
                db.close_old_connections()
                note_listening()
