"""One table of every service and the roles that may call it."""

from types import SimpleNamespace

import pytest
from django.db import transaction

from apps.accounts import keys
from apps.accounts import services as accounts
from apps.accounts.actors import Actor
from apps.accounts.errors import Forbidden
from apps.accounts.models import AuditEntry
from apps.qc import services as qc
from apps.qc.edits import edit_thresholds
from apps.robots import services as robots
from apps.runs import services as runs
from tests.samples import jsonl

ADMINS = {"admin"}
DEVELOPERS = {"admin", "developer"}


def services(it):
    here = {"organization": it.organization}
    return [
        (accounts.switch_data_qc, {**here, "enabled": False}, set()),
        (accounts.rename_organization, {**here, "name": "New"}, ADMINS),
        (accounts.add_member, {**here, "email": "new@example.com", "role": "viewer"}, ADMINS),
        (accounts.change_role, {"member": it.member, "role": "customer"}, ADMINS),
        (accounts.remove_member, {"member": it.member}, ADMINS),
        (keys.create_key, {**here, "name": "CI", "role": "viewer"}, ADMINS),
        (keys.revoke_key, {"key": it.key}, ADMINS),
        (robots.create_robot, {**here, "slug": "second"}, DEVELOPERS),
        (robots.update_robot, {"robot": it.robot, "name": "New"}, DEVELOPERS),
        (runs.upload_run, {"robot": it.robot, "files": [jsonl([])]}, DEVELOPERS),
        (runs.check_again, {"run": it.run}, DEVELOPERS),
        (runs.delete_robot, {"robot": it.robot}, DEVELOPERS),
        (qc.mark_run, {"run": it.run, "status": "QC_FAIL"}, DEVELOPERS),
        (qc.request_training, {"robot": it.robot}, DEVELOPERS),
        (edit_thresholds, {"robot": it.robot, "metrics": {"rows": {"min": 1}}}, DEVELOPERS),
        (qc.turn_off_qc, {"robot": it.robot}, DEVELOPERS),
    ]


def test_each_service_admits_its_roles_alone_and_is_audited(
    organization, members, actors, outsider, trained_robot, history, scoped
):
    key, _ = keys.create_key(
        actor=actors["admin"], organization=organization, name="Old", role="admin"
    )
    it = SimpleNamespace(
        organization=organization,
        member=members["viewer"],
        key=key,
        robot=trained_robot,
        run=history[0],
    )
    entries = AuditEntry.objects.count()
    for service, arguments, allowed in services(it):
        for role, actor in {**actors, "outsider": Actor.for_member(outsider)}.items():
            with transaction.atomic():
                if role in allowed:
                    service(actor=actor, **arguments)
                else:
                    with pytest.raises(Forbidden):
                        service(actor=actor, **arguments)
                assert AuditEntry.objects.count() == entries + (role in allowed), service
                transaction.set_rollback(True)
