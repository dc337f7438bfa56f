from django.urls import path

from apps.api import keys, members, rehearsals, robots, runs, schema, snoozes, thresholds

app_name = "api"
urlpatterns = [
    path("schema/", schema.Schema.as_view(), name="schema"),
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
]
