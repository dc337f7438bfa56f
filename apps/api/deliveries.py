from django.http import FileResponse, Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.snapshots import SnapshotView
from apps.approvals.access import latest_delivery
from apps.approvals.models import Snapshot
from apps.approvals.receipts import receipt
from apps.pipeline.downloads import FORMATS, ORIGINAL, download_delivery
from apps.robots.access import access_robot

FILE = {(200, "application/octet-stream"): OpenApiTypes.BINARY}
FORMAT = OpenApiParameter("format", enum=FORMATS)


def format_of(request: Request) -> str:
    return request.query_params.get("format", "").strip().lower()


class DeliveryView(SnapshotView):
    def latest(self, slug: str) -> Snapshot:
        if delivery := latest_delivery(access_robot(self.organization, slug)):
            return delivery
        raise Http404("This robot has no delivery.")

    def file_of(self, snapshot: Snapshot) -> FileResponse:
        format = format_of(self.request) or ORIGINAL
        return download_delivery(actor=self.actor, snapshot=snapshot, format=format)


class Download(DeliveryView):
    @extend_schema(operation_id="download_delivery", parameters=[FORMAT], responses=FILE)
    def get(self, request: Request, snapshot_id: int) -> FileResponse:
        """Download a delivery: the original file (a zip of several), or an export."""
        return self.file_of(self.snapshot())


class Receipt(DeliveryView):
    @extend_schema(operation_id="get_receipt", responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, snapshot_id: int) -> Response:
        """Get a delivery's hashes and tests, and who accepted what and why."""
        return Response(receipt(self.snapshot()))


class Latest(DeliveryView):
    @extend_schema(operation_id="get_latest_delivery")
    def get(self, request: Request, slug: str) -> Response:
        """Get a robot's latest delivery, by run time."""
        return self.answer(self.latest(slug))


class LatestFile(DeliveryView):
    @extend_schema(operation_id="download_latest_delivery", parameters=[FORMAT], responses=FILE)
    def get(self, request: Request, slug: str) -> FileResponse:
        """Download a robot's latest delivery. This address never changes."""
        return self.file_of(self.latest(slug))
