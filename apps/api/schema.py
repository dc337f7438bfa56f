from django.http import JsonResponse
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerView

from apps.api.protocol.errors import refusal


class Schema(SpectacularAPIView):
    """Public, since it describes the calls and holds nobody's data."""

    def handle_exception(self, exc: Exception) -> JsonResponse:  # type: ignore[override]
        refused = refusal(exc)  # as JSON, although the schema is YAML by default
        return JsonResponse(refused.data, status=refused.status_code)


class Docs(SpectacularSwaggerView):
    """The schema as a page. Its scripts and styles are the portal's own static files."""

    url_name = "api:schema"
    title = "ScrapeQC API"
