from django.urls import path

from apps.api import (
    decisions,
    deliveries,
    entities,
    evidence,
    invitations,
    keys,
    members,
    notifications,
    organization,
    rehearsals,
    reviews,
    robots,
    rules,
    runs,
    schema,
    snapshots,
    snoozes,
    thresholds,
)

RULES = "robots/<slug:slug>/rules/"
ENTITIES = "runs/<int:run_id>/entities/"
GROUP_REVIEWS = "robots/<slug:slug>/group-reviews/"
DEFAULT_REVIEWS = "robots/<slug:slug>/default-reviews/"
SNAPSHOT = "snapshots/<int:snapshot_id>/"
TEST = f"{SNAPSHOT}tests/<int:test_id>/"

app_name = "api"
urlpatterns = [
    path("schema/", schema.Schema.as_view(), name="schema"),
    path("docs/", schema.Docs.as_view(), name="docs"),
    path("organization/", organization.OwnOrganization.as_view(), name="organization"),
    path("audit/", organization.AuditTrail.as_view(), name="audit"),
    path("invitations/", invitations.Invitations.as_view(), name="invitations"),
    path(
        "invitations/<int:invitation_id>/", invitations.OneInvitation.as_view(), name="invitation"
    ),
    path("members/<int:member_id>/", members.OneMember.as_view(), name="member"),
    path("keys/", keys.Keys.as_view(), name="keys"),
    path("keys/<int:key_id>/", keys.Key.as_view(), name="key"),
    path("members/", members.Members.as_view(), name="members"),
    path("robots/", robots.Robots.as_view(), name="robots"),
    path("robots/<slug:slug>/", robots.OneRobot.as_view(), name="robot"),
    path("robots/<slug:slug>/runs/", runs.Runs.as_view(), name="runs"),
    path("robots/<slug:slug>/train/", thresholds.Train.as_view(), name="train"),
    path("robots/<slug:slug>/thresholds/", thresholds.RobotThresholds.as_view(), name="thresholds"),
    path("robots/<slug:slug>/backtest/", rehearsals.Backtest.as_view(), name="backtest"),
    path("robots/<slug:slug>/fire-drill/", rehearsals.RobotFireDrill.as_view(), name="fire_drill"),
    path("robots/<slug:slug>/snoozes/", snoozes.Snoozes.as_view(), name="snoozes"),
    path("robots/<slug:slug>/snoozes/<int:snooze_id>/", snoozes.OneSnooze.as_view(), name="snooze"),
    path("runs/<int:run_id>/", runs.OneRun.as_view(), name="run"),
    path("runs/<int:run_id>/mark/", runs.Mark.as_view(), name="mark"),
    path("runs/<int:run_id>/accept/", runs.Accept.as_view(), name="accept"),
    path("runs/<int:run_id>/snooze/", snoozes.NewSnooze.as_view(), name="snooze_finding"),
    path("runs/<int:run_id>/check/", runs.CheckAgain.as_view(), name="check_again"),
    path("runs/<int:run_id>/files/<int:file_id>/", runs.Download.as_view(), name="run_file"),
    path(ENTITIES, entities.Entities.as_view(), name="entities"),
    path(f"{ENTITIES}sure/", entities.Sure.as_view(), name="entities_sure"),
    path(f"{ENTITIES}possible/", entities.Possible.as_view(), name="entities_possible"),
    path(f"{ENTITIES}default-values/", entities.Defaults.as_view(), name="entities_defaults"),
    path(f"{ENTITIES}came-apart/", entities.Splits.as_view(), name="entities_splits"),
    path(f"{ENTITIES}download/", entities.Download.as_view(), name="entities_download"),
    path(f"{ENTITIES}review/", reviews.ReviewGroup.as_view(), name="review_group"),
    path(GROUP_REVIEWS, reviews.GroupReviews.as_view(), name="group_reviews"),
    path(
        f"{GROUP_REVIEWS}<int:group_review_id>/",
        reviews.OneGroupReview.as_view(),
        name="group_review",
    ),
    path(DEFAULT_REVIEWS, reviews.DefaultReviews.as_view(), name="default_reviews"),
    path(
        f"{DEFAULT_REVIEWS}<int:default_review_id>/",
        reviews.OneDefaultReview.as_view(),
        name="default_review",
    ),
    path(RULES, rules.RobotRules.as_view(), name="rules"),
    path(f"{RULES}history/", rules.History.as_view(), name="rule_history"),
    path(f"{RULES}preview/", rules.Preview.as_view(), name="rule_preview"),
    path(f"{RULES}suggestions/", rules.Suggestions.as_view(), name="rule_suggestions"),
    path(f"{RULES}copy/", rules.Copy.as_view(), name="rules_copy"),
    path("robots/<slug:slug>/snapshots/", snapshots.RobotSnapshots.as_view(), name="its_snapshots"),
    path("robots/<slug:slug>/latest/", deliveries.Latest.as_view(), name="latest"),
    path(
        "robots/<slug:slug>/latest/download/", deliveries.LatestFile.as_view(), name="latest_file"
    ),
    path("snapshots/", snapshots.Snapshots.as_view(), name="snapshots"),
    path("snapshots/waiting/", snapshots.Waiting.as_view(), name="waiting"),
    path(SNAPSHOT, snapshots.OneSnapshot.as_view(), name="snapshot"),
    path(f"{SNAPSHOT}timeline/", snapshots.Timeline.as_view(), name="timeline"),
    path(f"{SNAPSHOT}override/", decisions.Override.as_view(), name="override"),
    path(f"{SNAPSHOT}approve/", decisions.Approve.as_view(), name="approve"),
    path(f"{SNAPSHOT}reject/", decisions.Reject.as_view(), name="reject"),
    path(f"{SNAPSHOT}deliver/", decisions.Deliver.as_view(), name="deliver"),
    path(f"{SNAPSHOT}send-back/", decisions.SendBack.as_view(), name="send_back"),
    path(f"{SNAPSHOT}withdraw/", decisions.Withdraw.as_view(), name="withdraw"),
    path(f"{SNAPSHOT}samples/", evidence.Samples.as_view(), name="samples"),
    path(f"{SNAPSHOT}changes/", evidence.Changes.as_view(), name="changes"),
    path(f"{SNAPSHOT}download/", deliveries.Download.as_view(), name="download"),
    path(f"{SNAPSHOT}receipt/", deliveries.Receipt.as_view(), name="receipt"),
    path(f"{TEST}decide/", decisions.Decide.as_view(), name="decide"),
    path(f"{TEST}records/", evidence.FailingRecords.as_view(), name="failing"),
    path(f"{TEST}download/", evidence.FailingFile.as_view(), name="failing_file"),
    path("notifications/", notifications.Notifications.as_view(), name="notifications"),
    path("notifications/read/", notifications.MarkRead.as_view(), name="notifications_read"),
]
