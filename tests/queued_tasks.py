"""Does in this process what the workers would."""

from django.utils.module_loading import import_string
from django_q.models import OrmQ

MAX_TASKS = 500


def run_queued_tasks(newest_first=False):
    for _ in range(MAX_TASKS):
        queued = OrmQ.objects.order_by("-pk" if newest_first else "pk").first()
        if queued is None:
            return
        task = queued.task
        queued.delete()
        function = import_string(task["func"]) if isinstance(task["func"], str) else task["func"]
        function(*task["args"], **task["kwargs"])
    raise AssertionError(f"Tasks are left after {MAX_TASKS}; the last was {task['func']}.")
