from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.access import access_member
from apps.accounts.roles import Permission
from apps.alerts.bounces import bounces_of, resume_email
from apps.alerts.choices import choose_topics, topics_of
from apps.alerts.models import Bounce, MutedTopic
from apps.alerts.subjects import Topic
from apps.api.protocol.bodies import BodySerializer
from apps.api.protocol.fields import TextList
from apps.api.protocol.views import ApiView


class EmailChoicesSerializer(BodySerializer):
    topics = TextList(help_text=f"Those that are on, among {', '.join(Topic.values)}.")


class BounceSerializer(serializers.Serializer[Any]):
    member = serializers.IntegerField(source="member_id")
    email = serializers.EmailField(source="member.email")
    reason = serializers.CharField()
    until = serializers.DateTimeField(help_text="When the address is mailed again.")


class EmailChoices(ApiView[MutedTopic]):
    serializer_class = EmailChoicesSerializer

    @extend_schema(operation_id="get_email_choices")
    def get(self, request: Request) -> Response:
        """Read which emails the key's creator gets from this organization."""
        assert self.actor.member
        return self.answer({"topics": topics_of(self.actor.member)})

    @extend_schema(operation_id="set_email_choices")
    def put(self, request: Request) -> Response:
        """Choose which emails the key's creator gets from this organization."""
        # A lesser key is often handed to someone else, who must not silence its creator's alerts.
        assert self.actor.member
        if self.actor.role != self.actor.member.role:
            self.require(Permission.MANAGE_MEMBERS)
        choose_topics(actor=self.actor, **self.body(EmailChoicesSerializer))
        return self.get(request)


class Bounces(ApiView[Bounce]):
    serializer_class = BounceSerializer

    def get_queryset(self) -> QuerySet[Bounce]:
        return bounces_of(self.organization)

    @extend_schema(operation_id="list_bounces", responses=BounceSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List the members whose email is paused because it bounced."""
        self.require(Permission.MANAGE_MEMBERS)
        return self.page()


class OneBounce(ApiView[Bounce]):
    @extend_schema(operation_id="resume_email", responses={204: None})
    def delete(self, request: Request, member_id: int) -> Response:
        """Mail this member again."""
        resume_email(actor=self.actor, member=access_member(self.organization, member_id))
        return Response(status=204)
