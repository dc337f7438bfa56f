"""The mail provider's tracking webhook. Without its secret anyone could report a bounce."""

from django.conf import settings
from django.urls import URLPattern


def tracking_routes() -> list[URLPattern]:
    if not settings.ANYMAIL.get("WEBHOOK_SECRET"):
        return []
    from anymail.urls import urlpatterns

    provider = settings.EMAIL_BACKEND.split(".")[2]
    return [route for route in urlpatterns if route.name == f"{provider}_tracking_webhook"]


urlpatterns = tracking_routes()
