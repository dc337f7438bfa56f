"""Builds the demo through the services that pages and REST call. Each step can run twice."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.files.base import ContentFile
from django.core.management.base import CommandError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django_scopes import scopes_disabled

from apps.accounts.actors import Actor
from apps.accounts.models import Member, Organization, User
from apps.accounts.roles import Role
from apps.accounts.services import add_member, create_organization
from apps.approvals.rules import set_rules
from apps.entities.models import RunResolution
from apps.pipeline.demo.cast import STAFF, TENANTS, Tenant
from apps.pipeline.demo.deciding import reach_outcome
from apps.pipeline.demo.history import Scraper, generate_runs
from apps.qc.accepting import accept_run
from apps.qc.drills import latest_drill, request_fire_drill
from apps.qc.models import Training
from apps.qc.services import mark_run, request_training
from apps.qc.snoozes import snooze_finding
from apps.robots.jobs import pending
from apps.robots.models import Robot
from apps.robots.services import create_robot
from apps.runs.models import Mode, Run, Status
from apps.runs.services import upload_run


def password() -> str:
    """The same at each start, yet not one that whoever has read this file can use."""
    return "demo-" + salted_hmac("demo password", "", algorithm="sha256").hexdigest()[:8]


def logins() -> dict[str, list[str]]:
    roles = defaultdict(list)
    for tenant in TENANTS:
        for role, email in tenant.members.items():
            roles[email].append(f"{role} of {tenant.name}")
    return {**roles, STAFF: ["staff, for /admin/"]}


@transaction.atomic
def upload_histories() -> None:
    """All at once: each robot's jobs then run in the order in which they were asked for."""
    if Organization.objects.filter(slug__in=[t.slug for t in TENANTS]).count() == len(TENANTS):
        return
    if User.objects.exists() or Organization.objects.exists():
        raise CommandError(
            f"The database of {settings.SCRAPEQC_HOME} holds other data, so the demo stays out of "
            "it. Set SCRAPEQC_HOME to an empty folder, and leave DATABASE_URL unset."
        )
    User.objects.create_superuser(STAFF)
    for tenant in TENANTS:
        _add_tenant(tenant)
    User.objects.update(password=make_password(password()))  # hashing is slow, so do it once


def all_checked() -> bool:
    with scopes_disabled():
        jobs: list[QuerySet[Any]] = [job.objects.all() for job in (Run, Training, RunResolution)]
        return not any(pending(own).exists() for own in jobs)


def act_on_verdicts() -> None:
    """What people did once the runs were checked."""
    with scopes_disabled():
        for tenant in TENANTS:
            for scraper in tenant.scrapers:
                if not scraper.overlooked:
                    _mark_broken_past_runs(tenant, scraper)
                _react(tenant, scraper)
                for robot in Robot.objects.filter(
                    organization__slug=tenant.slug, slug=scraper.slug
                ):
                    reach_outcome(robot, scraper)


def _add_tenant(tenant: Tenant) -> None:
    system = Actor.system()
    organization = create_organization(actor=system, slug=tenant.slug, name=tenant.name)
    members = {
        role: add_member(actor=system, organization=organization, email=email, role=role)
        for role, email in tenant.members.items()
    }
    for scraper in tenant.scrapers:
        _add_robot(scraper, developer=members[Role.DEVELOPER], client=members[Role.CUSTOMER])


def _add_robot(scraper: Scraper, *, developer: Member, client: Member) -> None:
    actor = Actor.for_member(developer)
    robot = create_robot(
        actor=actor,
        organization=developer.organization,
        slug=scraper.slug,
        name=scraper.name,
        clients=[client],
        identity=list(scraper.identity),
        expected_interval=timedelta(days=1),
    )
    if scraper.rules:
        set_rules(actor=actor, robot=robot, rules=list(scraper.rules))
    for count, run in enumerate(generate_runs(scraper, timezone.now()), start=1):
        upload_run(
            actor=actor,
            robot=robot,
            files=[ContentFile(run.content, name=run.file_name)],
            mode=Mode.BACKFILL if run.is_past else Mode.NORMAL,
            finished_at=run.finished_at,
            duration=run.duration,
        )
        if scraper.trained and count == scraper.past_runs:
            request_training(actor=actor, robot=robot)


def _mark_broken_past_runs(tenant: Tenant, scraper: Scraper) -> None:
    """With no thresholds yet they came out OK, so the owner marks them before training."""
    runs = Run.objects.filter(organization__slug=tenant.slug, robot__slug=scraper.slug)
    generated = runs.order_by("pk")[: scraper.past_runs + scraper.new_runs]
    for days_ago, run in enumerate(reversed(list(generated))):
        overlooked = run.mode == Mode.BACKFILL and run.status == Status.OK and not run.marked_status
        if overlooked and days_ago in scraper.faults and run.robot.owner:
            mark_run(actor=Actor.for_member(run.robot.owner), run=run, status=Status.QC_FAIL)


def _react(tenant: Tenant, scraper: Scraper) -> None:
    """Only to a robot that is as it was loaded, so that nothing a visitor did is undone."""
    run = Run.objects.filter(organization__slug=tenant.slug, robot__slug=scraper.slug).first()
    untouched = (
        run and not run.marked_status and run.judged_at and run.robot.edited_at < run.judged_at
    )
    if not (run and untouched and run.robot.owner and run.organization.data_qc_enabled):
        return
    if run.robot.runs.count() != scraper.past_runs + scraper.new_runs:
        return
    actor = Actor.for_member(run.robot.owner)
    if scraper.reaction == "accept":
        accept_run(actor=actor, run=run)
    elif scraper.reaction == "snooze" and run.findings:
        until = timezone.now().date() + timedelta(days=7)
        snooze_finding(actor=actor, run=run, finding=0, until=until)
    elif scraper.reaction == "drill" and not latest_drill(run.robot):
        request_fire_drill(actor=actor, robot=run.robot)
