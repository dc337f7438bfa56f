"""What people do to a snapshot. Each call gives the snapshot as it then is."""

from collections.abc import Callable, Mapping
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.protocol.bodies import BodySerializer, from_json
from apps.api.protocol.fields import AnyCaseChoice, FiniteNumber
from apps.api.snapshots import SnapshotView
from apps.approvals import services
from apps.approvals.access import access_test, tests_of
from apps.approvals.models import Decision, Snapshot
from apps.approvals.workflow import Action, require_role, require_state

CHOICES = [choice for choice in Decision.values if choice != Decision.IGNORE_UNTIL]


def _words(about: str) -> serializers.CharField:
    """The service says what is missing, after it has checked the snapshot's state."""
    return serializers.CharField(default="", allow_blank=True, allow_null=True, help_text=about)


class StepSerializer(BodySerializer):
    revision = serializers.IntegerField(
        required=False, allow_null=True, help_text="A 409 if the snapshot has changed since."
    )


class OverrideSerializer(StepSerializer):
    explanations = serializers.DictField(
        child=serializers.CharField(allow_blank=True),
        default=dict,
        help_text="Each failed test's id to its text.",
    )
    note = _words("On the whole snapshot.")

    def to_internal_value(self, data: Any) -> Any:
        """A form gives the explanations as JSON, or as `explanations.ID` or `explanations[ID]`."""
        body, listed = {}, {}
        for name, value in data.items():
            if name.startswith(("explanations.", "explanations[")):
                listed[name.removeprefix("explanations").strip(".[]")] = value
            else:
                body[name] = value
        given = body.get("explanations", {})
        given = from_json(given) if isinstance(given, str) else given
        body["explanations"] = {**given, **listed} if isinstance(given, Mapping) else given
        return super().to_internal_value(body)


class ReasonSerializer(StepSerializer):
    reason = _words("Needed to reject or withdraw.")


class ApproveSerializer(ReasonSerializer):
    temporarily = serializers.BooleanField(default=False, help_text="Leave the rules as they are.")
    until = serializers.DateField(
        required=False, allow_null=True, help_text="Also accept later runs that are no worse."
    )


class DecideSerializer(ReasonSerializer):
    decision = AnyCaseChoice(CHOICES)
    threshold = FiniteNumber(required=False, help_text="For custom_threshold.")


class PlannedSerializer(serializers.Serializer[Any]):
    test = serializers.IntegerField(source="test.pk")
    decision = serializers.CharField()
    threshold = serializers.FloatField(allow_null=True, help_text="Null if the rule stays.")
    text = serializers.CharField()


class PlanSerializer(serializers.Serializer[Any]):
    revision = serializers.IntegerField()
    results = PlannedSerializer(many=True)


class Step(SnapshotView):
    action_taken: Action
    service: Callable[..., Snapshot]
    takes: type[StepSerializer] = StepSerializer

    def post(self, request: Request, snapshot_id: int, test_id: int | None = None) -> Response:
        snapshot = self.snapshot()
        about = {} if test_id is None else {"test": access_test(snapshot, test_id)}
        require_role(self.actor, self.action_taken, snapshot)
        self.service(actor=self.actor, snapshot=snapshot, **about, **self.body(self.takes))
        return self.answer(self.snapshot())


def _documented(view: type[Step]) -> type[Step]:
    post = extend_schema(operation_id=f"{view.action_taken}_snapshot", request=view.takes)
    return extend_schema_view(post=post)(view)


@_documented
class Override(Step):
    """Explain each failed test, and send the snapshot to the customer."""

    action_taken, takes = Action.OVERRIDE, OverrideSerializer
    service = staticmethod(services.override)


@_documented
class Approve(Step):
    """Accept every open test, and deliver."""

    action_taken, takes = Action.APPROVE, ApproveSerializer
    service = staticmethod(services.approve)

    @extend_schema(operation_id="get_approval_plan", responses=PlanSerializer)
    def get(self, request: Request, snapshot_id: int) -> Response:
        """List what approving, other than temporarily, would do with each open test."""
        snapshot = self.snapshot()
        tests = list(tests_of(snapshot))
        require_state(Action.APPROVE, snapshot, tests)
        plan = {"revision": snapshot.revision, "results": services.approval_plan(snapshot, tests)}
        return Response(PlanSerializer(plan).data)


@_documented
class Reject(Step):
    """Reject the whole snapshot."""

    action_taken, takes = Action.REJECT, ReasonSerializer
    service = staticmethod(services.reject)


@_documented
class Decide(Step):
    """Decide on one failed test."""

    action_taken, takes = Action.DECIDE, DecideSerializer
    service = staticmethod(services.decide)


@_documented
class Deliver(Step):
    """Deliver the dataset, once every failed test is accepted."""

    action_taken = Action.DELIVER
    service = staticmethod(services.deliver)


@_documented
class SendBack(Step):
    """Send the snapshot back to the developer, once any test is rejected."""

    action_taken = Action.SEND_BACK
    service = staticmethod(services.send_back)


@_documented
class Withdraw(Step):
    """Withdraw a delivery."""

    action_taken, takes = Action.WITHDRAW, ReasonSerializer
    service = staticmethod(services.withdraw)
