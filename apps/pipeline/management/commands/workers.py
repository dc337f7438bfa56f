import os
from pathlib import Path
from typing import Any

from django.core.files.storage import storages
from django.core.management.base import BaseCommand, CommandParser
from django.urls import reverse
from django_q.cluster import Cluster

from apps.pipeline.child import preload_engine
from apps.pipeline.serving.probes import WorkAndProbes
from apps.pipeline.serving.pulse import Pulse
from apps.robots.jobs import SMALL
from config.logs import log_stray_output


class Command(BaseCommand):
    help = "Runs the cluster that Q_CLUSTER_NAME names. `serve` starts this; you need not."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--pulse", type=Path, required=True, help="folder that `serve` watches")
        parser.add_argument("--probes", required=True, help="queue on which `serve` tests it")

    def handle(self, *args: Any, **options: Any) -> None:
        log_stray_output()
        Pulse(options["pulse"]).report_from_workers()
        if os.environ.get("Q_CLUSTER_NAME") in (SMALL, "scans"):
            # Or each worker's first verdict would wait for the engine and the URLs to load.
            preload_engine()
            reverse("healthz")
        storages["default"]  # or each of the engine's children would load the S3 library anew
        Cluster(WorkAndProbes(options["probes"])).start()
