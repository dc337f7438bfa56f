"""What the demo's developers and customers did with each robot's latest snapshot."""

from apps.accounts.actors import Actor
from apps.approvals import services
from apps.approvals.access import tests_of
from apps.approvals.models import State
from apps.pipeline.demo.history import Scraper
from apps.robots.models import Robot


def reach_outcome(robot: Robot, scraper: Scraper) -> None:
    """Only for a snapshot that is as it was made, so that nothing a visitor did is undone."""
    snapshot, client = robot.snapshots.first(), robot.clients.first()
    if not (scraper.outcome and snapshot and snapshot.revision == 1 and robot.owner and client):
        return
    if robot.runs.count() != scraper.past_runs + scraper.new_runs:
        return
    developer, customer = Actor.for_member(robot.owner), Actor.for_member(client)
    if scraper.outcome == "withdrawn" and snapshot.state == State.DELIVERED:
        services.withdraw(actor=developer, snapshot=snapshot, reason=scraper.reason)
    elif snapshot.state == State.WITH_DEVELOPER:
        explanations = {test.pk: scraper.explanation for test in tests_of(snapshot)}
        services.override(actor=developer, snapshot=snapshot, explanations=explanations)
        if scraper.outcome == "approved":
            services.approve(actor=customer, snapshot=snapshot, temporarily=True)
        elif scraper.outcome == "rejected":
            services.reject(actor=customer, snapshot=snapshot, reason=scraper.reason)
