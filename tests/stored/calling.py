"""The REST API, with each call's background work done before it returns."""

from tests.api.conftest import Api
from tests.queued_tasks import run_queued_tasks
from tests.samples import jsonl


class Caller:
    def __init__(self, key):
        self._api = Api(key)

    def __call__(self, method, path, body=None, **options):
        response = getattr(self._api, method)(path, body, **options)
        assert response.status_code < 300, (path, response.content)
        run_queued_tasks()
        return response.getvalue() if response.streaming else response.json()

    def upload(self, robot, records, day, **fields):
        """Gives the run once it is checked."""
        body = {"file": jsonl(records), "finished_at": f"2026-03-{day:02}", **fields}
        run = self("post", f"robots/{robot}/runs/", body, format="multipart")
        return self("get", f"runs/{run['id']}/")
