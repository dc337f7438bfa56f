"""Accept as the new normal: one real change gives one alert."""

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import WrongState
from apps.accounts.roles import Permission
from apps.qc.services import require_thresholds, store_mark
from apps.qc.thresholds import thresholds_of
from apps.runs.models import JUDGED, Mode, Run, Status
from apps.runs.services import lock_run
from scrapeqc import format_number


def accept_run(*, actor: Actor, run: Run) -> Run:
    """Mark the run OK and learn from it, even if the robot does not keep learning."""
    with actor.changing(run.organization, Permission.MANAGE_THRESHOLDS):
        robot = lock_run(run)
        require_thresholds(robot)
        if run.status not in JUDGED:
            raise WrongState(f"This run is {run.status}, so it cannot be the new normal.")
        if run.mode == Mode.TRIAL:
            raise WrongState("A trial is never learned from, so it cannot be the new normal.")
        if not run.accepted:
            audit.record(actor, "run.accepted", run, before=run.status)
            store_mark(actor, robot, run, Status.OK, accepted=True)
    return run


def still_failing(run: Run) -> list[str]:
    """Why the next run like an accepted one will fail, whatever is learned."""
    stored = thresholds_of(run.robot) if run.accepted else None
    if stored is None or run.verdict is None:
        return []
    reasons = ["Damaged records always fail a run."] if run.damaged_records else []
    for check in run.verdict.checks:
        typed = stored.edits.get(check.metric, {})
        if check.value is None or "ignore" in typed or check.field in stored.ignored_fields:
            continue
        for part, side, sign in (("min", "below", -1), ("max", "above", 1)):
            if part in typed and sign * check.value > sign * typed[part]["value"]:
                reasons.append(
                    f"{check.metric} is {format_number(check.value)}, {side} the {part} of "
                    f"{format_number(typed[part]['value'])} that {typed[part]['by']} typed."
                )
    return reasons
