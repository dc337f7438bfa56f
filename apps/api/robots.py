import django_filters
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.access import one_or_404
from apps.accounts.roles import Permission
from apps.api.protocol.bodies import BodySerializer
from apps.api.protocol.fields import PageUrl, Seconds, TextList
from apps.api.protocol.views import ApiView
from apps.qc.models import Thresholds
from apps.robots.access import access_robot, robots_of
from apps.robots.models import Robot
from apps.robots.services import create_robot, update_robot
from apps.runs.models import Mode, Run, Status


class RobotSerializer(BodySerializer):
    slug = serializers.CharField(help_text="The robot's name in addresses. It never changes.")
    name = serializers.CharField(required=False, help_text="By default, the slug.")
    owner = serializers.CharField(
        required=False, allow_null=True, help_text="A member's email. By default the key's creator."
    )
    clients = TextList(required=False, help_text="The emails of members who get its alerts.")
    last_editor = serializers.CharField(read_only=True, allow_null=True)
    expected_interval = Seconds(required=False, allow_null=True, help_text="Seconds between runs.")
    time_limit = Seconds(required=False, help_text="Seconds of silence that make a run DEFUNCT.")
    identity = TextList(required=False, help_text="The fields that identify a record.")
    records_at = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, help_text="Where the records are."
    )
    keep_learning = serializers.BooleanField(required=False)
    delivery = serializers.BooleanField(required=False, help_text="Its first rule turns this on.")
    ask_approval = serializers.BooleanField(required=False, help_text="Even if all tests pass.")
    replace_snapshots = serializers.BooleanField(required=False)
    resolve_runs = serializers.BooleanField(required=False, help_text="Resolve every run.")
    entity_fields = TextList(required=False, help_text="The fields to match records on.")
    entity_column = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, help_text="It holds the entity."
    )
    normalize_by = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, help_text="Such as a postcode."
    )
    sigmas = serializers.FloatField(required=False, help_text="The critical count's multiple.")
    trained = serializers.BooleanField(read_only=True)
    latest_run = serializers.IntegerField(
        read_only=True, allow_null=True, help_text="The last that was judged, trials aside."
    )
    latest_status = serializers.CharField(read_only=True, allow_null=True)
    created_at = serializers.DateTimeField(read_only=True)
    edited_at = serializers.DateTimeField(read_only=True)
    url = PageUrl()


class RobotView(ApiView[Robot]):
    serializer_class = RobotSerializer

    def get_queryset(self) -> QuerySet[Robot]:
        trained = Exists(Thresholds.objects.filter(robot=OuterRef("pk")))
        robots = robots_of(self.organization).prefetch_related("clients__user")
        runs = Run.objects.filter(robot=OuterRef("pk")).exclude(mode=Mode.TRIAL)
        latest = runs.exclude(status__in=[Status.RUNNING, Status.CHECKING])[:1]
        return robots.annotate(
            trained=trained,
            latest_run=Subquery(latest.values("pk")),
            latest_status=Subquery(latest.values("status")),
        )

    def described(self, slug: str) -> Robot:
        return one_or_404(self.get_queryset(), slug=slug)


class RobotFilter(django_filters.FilterSet):  # type: ignore[misc]
    q = django_filters.CharFilter(method="search", help_text="Part of its name or slug.")
    owner = django_filters.CharFilter("owner__user__email", "iexact")
    trained = django_filters.BooleanFilter()
    latest_status = django_filters.MultipleChoiceFilter(choices=Status.choices, distinct=False)

    def search(self, robots: QuerySet[Robot], name: str, term: str) -> QuerySet[Robot]:
        return robots.filter(Q(name__icontains=term) | Q(slug__icontains=term))


class Robots(RobotView):
    queryset = Robot._base_manager.none()
    filterset_class = RobotFilter

    @extend_schema(operation_id="list_robots", responses=RobotSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List the organization's robots, by name."""
        return self.page()

    @extend_schema(operation_id="create_robot", responses={201: RobotSerializer})
    def post(self, request: Request) -> Response:
        """Create a robot."""
        self.require(Permission.MANAGE_ROBOTS)
        body = self.body(RobotSerializer)
        slug = create_robot(actor=self.actor, organization=self.organization, **body).slug
        return self.answer(self.described(slug), 201, reverse("api:robot", args=[slug]))


class OneRobot(RobotView):
    @extend_schema(operation_id="get_robot")
    def get(self, request: Request, slug: str) -> Response:
        """Get a robot."""
        return self.answer(self.described(slug))

    @extend_schema(operation_id="update_robot")
    def patch(self, request: Request, slug: str) -> Response:
        """Change the settings that are given."""
        robot = access_robot(self.organization, slug)
        self.require(Permission.MANAGE_ROBOTS)
        body = self.body(RobotSerializer, partial=True)
        if body.pop("slug", slug) != slug:
            raise serializers.ValidationError({"slug": "A robot's slug cannot be changed."})
        update_robot(actor=self.actor, robot=robot, **body)
        return self.answer(self.described(slug))
