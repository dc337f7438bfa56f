from django_scopes import scopes_disabled

from apps.qc.thresholds import thresholds_of
from apps.robots.access import access_robot, robots_of
from tests.admin.conftest import submit
from tests.samples import products


def act(desk, page, action, *rows, **more):
    chosen = {"action": action, "_selected_action": [row.pk for row in rows], **more}
    return desk.post(f"/admin/{page}/", chosen, follow=True)


def test_staff_create_and_change_a_robot(desk, organization, members, audited):
    typed = {"organization": organization.pk, "slug": "news", "name": "News", "identity": ""}
    assert submit(desk, "/admin/robots/robot/add/", typed).status_code == 302
    assert "already" in submit(desk, "/admin/robots/robot/add/", typed).text
    url = f"/admin/robots/robot/{access_robot(organization, 'news').pk}/change/"
    submit(desk, url, {"clients": members["customer"].pk, "identity": '["url"]'})
    robot = access_robot(organization, "news")
    with scopes_disabled():
        assert (robot.identity, robot.clients.get()) == (["url"], members["customer"])
    assert audited() == ["robot.created", "robot.changed"]


def test_a_robots_people_come_from_its_own_organization(desk, robot, outsider, audited):
    url = f"/admin/robots/robot/{robot.pk}/change/"
    assert outsider.email not in desk.get(url).text
    assert "valid choice" in submit(desk, url, {"owner": outsider.pk}).text
    assert "list of field names" in submit(desk, url, {"identity": "7"}).text
    assert audited() == []


def test_staff_train_a_robot_and_are_told_when_they_cannot(desk, robot, upload, work):
    assert "no OK run" in act(desk, "robots/robot", "train", robot).text
    upload()
    assert "Under way" in act(desk, "robots/robot", "train", robot, back_to=robot.pk).text
    work()
    assert thresholds_of(robot).trained_by == "staff@example.com (staff)"


def test_staff_delete_a_robot_with_its_runs(desk, robot, upload, audited):
    upload(wait=False)
    url = f"/admin/robots/robot/{robot.pk}/delete/"
    assert "Runs: 1" in desk.get(url).text
    desk.post(url, {"post": "yes"})
    assert (list(robots_of(robot.organization)), audited()) == ([], ["robot.deleted"])


def test_staff_read_mark_and_check_a_run_again(desk, trained_robot, upload, fresh, audited):
    run, waiting = upload(products(without=["price"])), upload(wait=False)
    assert "price_cnt" in desk.get(f"/admin/runs/run/{run.pk}/change/").text
    assert "Only an OK or QC_FAIL run" in act(desk, "runs/run", "mark_ok", run, waiting).text
    assert fresh(run).status == "OK"
    act(desk, "runs/run", "check_runs_again", run)
    assert fresh(run).status == "CHECKING"
    assert audited() == ["run.marked", "run.check_requested"]


def test_staff_download_a_runs_file(desk, upload):
    run = upload([{"a": 1}], wait=False)
    with scopes_disabled():
        file = run.files.get()
    assert desk.get(f"/admin/runs/run/{run.pk}/files/{file.pk}/").getvalue() == b'{"a": 1}\n'
