"""The answer to a page that failed, whether in its view or before it, as while a file arrives."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from apps.accounts.outages import outage_behind
from apps.runs.receiving import skip_rest_of_body


def server_error(request: HttpRequest) -> HttpResponse:
    outage = outage_behind(sys.exception())
    if outage is None:
        return defaults.server_error(request)
    skip_rest_of_body(request)
    status, headers = outage.status_code, {"Retry-After": outage.retry_after}
    if not request.accepts("text/html"):
        return JsonResponse({"error": outage.message}, status=status, headers=headers)
    # Without the request, whose user and session are in the database.
    page = render_to_string("outage.html", {"cause": outage.message})
    return HttpResponse(page, status=status, headers=headers)
