from django.contrib import admin
from django.urls import include, path, re_path

from apps.api.protocol.errors import no_such_call
from apps.operations.views import healthz, metrics, readyz

handler500 = "apps.portal.failures.server_error"

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("readyz", readyz, name="readyz"),
    path("metrics", metrics, name="metrics"),
    path("admin/", admin.site.urls),
    path("accounts/", include("allauth.urls")),
    path("anymail/", include("apps.alerts.urls")),
    path("api/v1/", include("apps.api.urls")),
    re_path(r"^api/", no_such_call, name="no_such_call"),
    path("", include("apps.portal.urls")),
]
