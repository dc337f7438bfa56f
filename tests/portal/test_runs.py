from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import escape

from tests.samples import products


def test_a_broken_run_leads_with_findings_and_lists_failures_first(
    developer, trained_robot, upload
):
    run = upload(products(without=["price"]))
    response = developer.get(run.get_absolute_url())
    assert response.text.index(escape(run.first_finding)) < response.text.index('id="metrics"')
    failed = [check.failed for check in response.context["page"]]
    assert failed[0]
    assert failed == sorted(failed, reverse=True)


def test_a_waiting_page_is_told_to_refresh_once_the_verdict_is_in(developer, upload, work):
    url = upload(wait=False).get_absolute_url()
    poll = f"{url}?waiting=CHECKING"
    assert f'hx-get="{poll}"' in developer.get(url).text
    assert developer.get(poll, headers={"HX-Request": "true"}).status_code == 204
    work()
    assert developer.get(poll, headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    assert "hx-get" not in developer.get(url).text


def test_a_failed_run_keeps_its_file_for_developers_only(developer, signed_in, upload):
    content = b"<!doctype html><html><body>Blocked</body></html>"
    run = upload(files=[SimpleUploadedFile("page.json", content)])
    response = developer.get(run.get_absolute_url())
    assert "Why this run failed" in response.text
    link = f"{run.get_absolute_url()}files/{response.context['files'][0].pk}/"

    download = developer.get(link)
    assert download.getvalue() == content
    assert download["Content-Disposition"] == 'attachment; filename="page.json"'
    assert link not in signed_in("customer").get(run.get_absolute_url()).text
    assert signed_in("customer").get(link).status_code == 403


def test_a_run_can_be_marked_and_checked_again(developer, upload, fresh):
    run = upload()
    url = run.get_absolute_url()
    page = developer.post(f"{url}mark/", {"status": "QC_FAIL"}, follow=True).text
    assert "Marked QC_FAIL</strong> by developer@example.com" in page
    developer.post(f"{url}check-again/")
    assert fresh(run).status == "CHECKING"
    assert "Only an OK" in developer.post(f"{url}mark/", {"status": "OK"}, follow=True).text


def test_a_field_name_stays_text(developer, upload):
    page = developer.get(upload([{"<marquee>": 1}]).get_absolute_url()).text
    assert "&lt;marquee&gt;_cnt" in page
    assert "<marquee>" not in page
