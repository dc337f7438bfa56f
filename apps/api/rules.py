from collections.abc import Mapping
from typing import IO, Any

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import parsers, serializers
from rest_framework.request import Request, is_form_media_type
from rest_framework.response import Response

from apps.accounts.errors import Invalid
from apps.accounts.roles import Permission
from apps.api.evidence import RecordSerializer
from apps.api.protocol.bodies import BodySerializer, text_of
from apps.api.protocol.filters import TimeFilter
from apps.api.protocol.views import ApiView
from apps.approvals import rules
from apps.approvals.models import RuleVersion
from apps.pipeline.rule_testing import preview_rules
from apps.robots.access import access_robot
from apps.robots.models import Robot
from apps.runs.receiving import require_whole_body

YAML = "application/yaml"


class YamlParser(parsers.BaseParser):
    """Gives what a form with the same file would."""

    media_type = YAML

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> dict[str, str]:
        assert parser_context
        text = text_of(stream)
        require_whole_body(parser_context["request"])
        return {"file": text}


class OldYamlParser(YamlParser):
    media_type = "application/x-yaml"


class TextParser(YamlParser):
    media_type = "text/*"


class RulesFileSerializer(serializers.Serializer[Any]):
    identity = serializers.ListField(child=serializers.CharField(), required=False)
    rules = serializers.ListField(child=serializers.DictField())


class VersionSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    changed_by = serializers.CharField()
    by_customer = serializers.BooleanField(help_text="Made by deciding on a test.")
    created_at = serializers.DateTimeField()
    changes = serializers.ListField(child=serializers.CharField())
    rules = serializers.DictField(source="document")


class SuggestionSerializer(serializers.Serializer[Any]):
    rule = serializers.DictField(source="rule.to_dict")
    reason = serializers.CharField()


class SuggestionsSerializer(serializers.Serializer[Any]):
    results = SuggestionSerializer(many=True)


class CopySerializer(BodySerializer):
    source = serializers.CharField(help_text="The slug of the robot to copy from.")  # type: ignore[assignment]


class RulesView(ApiView[RuleVersion]):
    serializer_class = RulesFileSerializer

    def robot(self, permission: Permission = Permission.READ) -> Robot:
        robot = access_robot(self.organization, self.kwargs["slug"])
        self.require(permission)
        return robot


class RobotRules(RulesView):
    parser_classes = [*ApiView.parser_classes, YamlParser, OldYamlParser, TextParser]

    @extend_schema(operation_id="get_rules", parameters=[OpenApiParameter("format", enum=["yaml"])])
    def get(self, request: Request, slug: str) -> HttpResponse:
        """Get a robot's rules file, as JSON or YAML."""
        current = rules.rules_of(self.robot())
        if "yaml" in request.query_params.get("format", request.headers.get("Accept", "")).lower():
            return HttpResponse(current.to_yaml(), f"{YAML}; charset=utf-8")
        return Response(current.to_dict())

    @extend_schema(operation_id="set_rules")
    def put(self, request: Request, slug: str) -> Response:
        """Replace a robot's rules with a rules file, as JSON or YAML."""
        robot, body = self.robot(Permission.MANAGE_RULES), dict(request.data)
        if not body:
            raise Invalid('Send a rules file. To remove every rule, send {"rules": []}.', "rules")
        if len(body) == 1 and isinstance(text := body.get("file", body.get("rules")), str):
            version = rules.import_rules(actor=self.actor, robot=robot, text=text)
        elif is_form_media_type(request.content_type):  # curl -d calls any body a form
            raise Invalid(f"Send the rules as JSON, with Content-Type: {YAML}, or as `file`.")
        else:
            version = rules.set_rules(actor=self.actor, robot=robot, rules=body)
        return Response(version.rules.to_dict())


class History(RulesView):
    filterset_class = TimeFilter

    def get_queryset(self) -> QuerySet[RuleVersion]:
        if getattr(self, "swagger_fake_view", False):
            return RuleVersion._base_manager.none()
        return rules.history_of(self.robot())

    @extend_schema(operation_id="list_rule_versions", responses=VersionSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """List who changed what in a robot's rules, newest first."""
        return self.page(VersionSerializer)


class Preview(RulesView):
    @extend_schema(
        operation_id="preview_rule", request=OpenApiTypes.OBJECT, responses=OpenApiTypes.OBJECT
    )
    def post(self, request: Request, slug: str) -> Response:
        """Test the latest run by one rule, written as in a rules file. Nothing is saved."""
        robot = self.robot(Permission.MANAGE_RULES)
        rule = dict(request.data)
        run, (test,), (failing,) = preview_rules(actor=self.actor, robot=robot, rules=[rule])
        words = {"description": test.description, "message": test.message}
        records = RecordSerializer(failing, many=True).data
        return Response({"run": run.pk, **test.summary(), **words, "records": records})


class Suggestions(RulesView):
    @extend_schema(operation_id="suggest_rules", responses=SuggestionsSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Suggest rules from the robot's good runs. Nothing is saved."""
        suggestions = rules.suggest_rules(actor=self.actor, robot=self.robot())
        return Response(SuggestionsSerializer({"results": suggestions}).data)


class Copy(RulesView):
    @extend_schema(operation_id="copy_rules", request=CopySerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Add another robot's rules to this one's."""
        robot = self.robot(Permission.MANAGE_RULES)
        source = access_robot(self.organization, self.body(CopySerializer)["source"])
        version = rules.copy_rules(actor=self.actor, robot=robot, source=source)
        return Response(version.rules.to_dict())
