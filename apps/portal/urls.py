from django.urls import URLPattern, URLResolver, include, path

from apps.portal import dashboard, drills, keys, members, qc, robots, runs, snoozes, uploads

robot_pages = [
    path("", robots.show, name="robot"),
    path("edit/", robots.edit, name="robot_edit"),
    path("upload/", uploads.upload, name="upload"),
    path("backfill/", uploads.backfill, name="backfill"),
    path("backfill/dates/", uploads.backfill_dates, name="backfill_dates"),
    path("train/", qc.train, name="train"),
    path("thresholds/", qc.thresholds, name="thresholds"),
    path("fire-drill/", drills.fire_drill, name="fire_drill"),
    path("snoozes/<int:snooze_id>/end/", snoozes.end, name="snooze_end"),
    path("turn-off/", qc.turn_off, name="turn_off"),
]
run_pages = [
    path("", runs.show, name="run"),
    path("mark/", runs.mark, name="mark"),
    path("accept/", runs.accept, name="accept"),
    path("snooze/", snoozes.snooze, name="snooze"),
    path("check-again/", runs.check_again, name="check_again"),
    path("files/<int:file_id>/", runs.download, name="download"),
]
organization_pages: list[URLPattern | URLResolver] = [
    path("", dashboard.dashboard, name="dashboard"),
    path("robots/new/", robots.new, name="robot_new"),
    path("robots/<slug:slug>/", include(robot_pages)),
    path("runs/<int:run_id>/", include(run_pages)),
    path("members/", members.members, name="members"),
    path("keys/", keys.keys, name="keys"),
    path("keys/<int:key_id>/revoke/", keys.revoke, name="key_revoke"),
]

app_name = "portal"
urlpatterns = [
    path("", dashboard.home, name="home"),
    path("o/<slug:org>/", include(organization_pages)),
]
