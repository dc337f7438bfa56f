"""Prometheus metrics. All are read from the database, so every web process gives the same."""

from collections.abc import Iterator, Mapping

from django.db.models import Count, Min, Sum
from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from apps.alerts.models import OutboxEmail, WebhookMessage
from apps.operations.backlog import jobs_waiting, longest_waits
from apps.operations.heartbeats import clusters_alive
from apps.operations.verdict_times import histogram
from apps.runs.models import KEPT, Run, RunFile, Status


class PortalMetrics(Collector):
    def collect(self) -> Iterator[Metric]:
        yield _gauge("runs", "Runs that are kept.", "status", _runs_by_status())
        yield _gauge("jobs_waiting", "Jobs that no worker has begun.", "job", jobs_waiting())
        yield _gauge("queue_wait_seconds", "Age of the oldest work.", "queue", longest_waits())
        yield _gauge("clusters_alive", "Clusters of workers.", "queue", clusters_alive())
        yield from _outbox()
        buckets, seconds = histogram()
        yield HistogramMetricFamily(
            "scrapeqc_time_to_verdict_seconds",
            "From a run's arrival to its first verdict.",
            buckets=buckets,
            sum_value=seconds,
        )
        stored = RunFile._base_manager.filter(KEPT).aggregate(size=Sum("size", default=0))["size"]
        yield GaugeMetricFamily("scrapeqc_run_files_bytes", "Run files in storage.", stored)


def _runs_by_status() -> dict[str, int]:
    counts = Run._base_manager.order_by().values_list("status").annotate(Count("pk"))
    return dict.fromkeys(Status.values, 0) | dict(counts)


def _outbox() -> Iterator[Metric]:
    now, counts, ages = timezone.now(), {}, {}
    for channel, model in (("email", OutboxEmail), ("webhook", WebhookMessage)):
        waiting = model._base_manager.filter(due_at__isnull=False)
        found = waiting.aggregate(count=Count("pk"), oldest=Min("created_at"))
        counts[channel] = found["count"]
        ages[channel] = (now - (found["oldest"] or now)).total_seconds()
    yield _gauge("outbox_waiting", "Messages that are yet to be sent.", "channel", counts)
    yield _gauge("outbox_wait_seconds", "Age of the oldest of them.", "channel", ages)


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"scrapeqc_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
