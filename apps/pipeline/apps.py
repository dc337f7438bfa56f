import os

from django.apps import AppConfig


class PipelineConfig(AppConfig):
    name = "apps.pipeline"

    def ready(self) -> None:
        # In a cluster, before it forks its workers, so that even the first run is checked at once.
        if os.environ.get("Q_CLUSTER_NAME", "") not in ("", "webhooks"):
            from apps.pipeline.child import preload_engine

            preload_engine()
