from django.core.files.uploadedfile import SimpleUploadedFile

import scrapeqc
from apps.robots.services import update_robot
from apps.runs.source import source_of


def test_a_run_is_read_as_it_was_checked(scoped, robot, actors, upload, fresh, tmp_path):
    update_robot(actor=actors["developer"], robot=robot, records_at="b")
    file = SimpleUploadedFile("run.json", b'{"a": [{"x": 1}], "b": [{"y": 1}, {"y": 2}]}')
    run = upload(files=[file], tables=["shops"])
    update_robot(actor=actors["developer"], robot=robot, records_at="a")
    source = source_of(fresh(run))
    again = scrapeqc.profile(source.lay_out(tmp_path), records_at=source.records_at)
    assert again.metrics == run.metrics
    assert again.metrics["shops/y_cnt"] == 2
