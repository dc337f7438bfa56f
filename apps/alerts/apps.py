from django.apps import AppConfig


class AlertsConfig(AppConfig):
    name = "apps.alerts"

    def ready(self) -> None:
        from anymail.signals import tracking

        from apps.alerts.bounces import on_tracking_event

        tracking.connect(on_tracking_event)
