from django.http import JsonResponse
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from apps.api.protocol.errors import refusal


class Schema(SpectacularAPIView):
    """Public, since it describes the calls and holds nobody's data."""

    def handle_exception(self, exc: Exception) -> JsonResponse:  # type: ignore[override]
        refused = refusal(exc)  # as JSON, although the schema is YAML by default
        return JsonResponse(refused.data, status=refused.status_code)


class Docs(SpectacularSwaggerSplitView):
    """The schema as a page. Its scripts and styles are the portal's own static files."""

    url_name = "api:schema"
    template_name = "api_docs.html"
    title = "ScrapeQC API"
