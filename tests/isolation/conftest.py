import pytest
from django_scopes import scopes_disabled

from apps.accounts.invitations import create_invitation
from apps.accounts.keys import create_key
from apps.accounts.models import Deletion
from apps.alerts.webhooks import create_webhook
from apps.approvals import access
from apps.approvals.rules import set_rules
from apps.approvals.services import approve, override
from apps.entities.services import request_resolution, review_default
from apps.qc.drills import request_fire_drill
from apps.robots.services import create_robot, update_robot
from tests.samples import products


@pytest.fixture
def acme(trained_robot, actors, upload, work):
    """One of everything in Acme, as values for URL arguments. The run is delivered."""
    admin, organization, robot = actors["admin"], trained_robot.organization, trained_robot
    there = {"actor": admin, "organization": organization}
    update_robot(actor=admin, robot=robot, name="Confidential robot")
    key, key_secret = create_key(**there, name="Confidential", role="viewer")
    invitation, token = create_invitation(**there, email="invited@example.com", role="viewer")
    webhook = create_webhook(**there, name="Confidential", url="https://example.com/hidden-path")
    source = create_robot(**there, slug="source")
    for each in (robot, source):
        set_rules(actor=admin, robot=each, rules=[{"rule": "required", "field": "Confidential"}])
    run = upload(products())
    snapshot = access.snapshot_of(run)
    tests = list(access.tests_of(snapshot))
    override(actor=admin, snapshot=snapshot, explanations={t.pk: "Confidential" for t in tests})
    approve(actor=admin, snapshot=snapshot, temporarily=True)
    request_resolution(actor=admin, run=run)
    work()
    about = {"field": "Confidential", "value": "N/A", "kind": "common"}
    default_review = review_default(actor=admin, robot=robot, **about)
    with scopes_disabled():
        file = run.files.get()
        snooze = robot.snoozes.create(
            organization=organization, message="Confidential", metrics=["rows"], until="2999-01-01"
        )
        group_review = robot.group_reviews.create(
            organization=organization, key="k", same=True, pairs=[], summary="Confidential"
        )
    Deletion.objects.create(former_id=0, slug="gone", due_at=None)
    request_fire_drill(actor=admin, robot=robot)
    return {
        "org": organization.slug,
        "slug": robot.slug,
        "source_id": source.pk,
        "run_id": run.pk,
        "file_id": file.pk,
        "snooze_id": snooze.pk,
        "snapshot_id": snapshot.pk,
        "test_id": tests[0].pk,
        "group_review_id": group_review.pk,
        "default_review_id": default_review.pk,
        "position": 0,
        "version": 1,
        "key_id": key.pk,
        "member_id": actors["developer"].member.pk,
        "invitation_id": invitation.pk,
        "webhook_id": webhook.pk,
        "token": "wrong",
        "object_id": robot.pk,
        "content_type_id": 1,
        "app_label": "robots",
        "url": "anything/",
        "uidb36": "1",
        "key": "wrong",
        # No answer may hold these, whoever asks.
        "secrets": [key_secret, token, webhook.secret, "hidden-path"],
    }
