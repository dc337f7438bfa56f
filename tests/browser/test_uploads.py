from playwright.sync_api import expect

UPLOAD = "/o/acme/robots/shop/upload/"


def drop(page, path):
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 400, "y": 300, "data": data})


def test_a_dropped_folder_becomes_tables_once_records_at_is_set(page_as, robot, work, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "shops.json").write_text('{"data": [{"a": 1}], "links": [{"b": 2}]}')
    (tmp_path / "more" / "reviews.csv").write_text("stars,text\n5,good\n4,fine\n")
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    page = page_as("developer")
    page.goto(UPLOAD)
    drop(page, tmp_path)
    page.get_by_label("Table of shops.json").fill("shops")
    expect(page.get_by_text(".DS_Store")).to_be_visible()
    page.get_by_role("button", name="Upload and check").click()
    expect(page.get_by_role("alert")).to_contain_text("reviews.csv has no table")
    page.get_by_label("Table of reviews.csv").fill("reviews")
    page.get_by_role("button", name="Upload and check").click()
    page.wait_for_url("**/runs/**")
    run_url = page.url
    work()
    page.goto(run_url)
    expect(page.get_by_text("one of: data")).to_be_visible()

    page.get_by_role("link", name="Set Records at").click()
    page.get_by_label("Records at").fill("data")
    page.get_by_role("button", name="Save").click()
    page.goto(run_url)
    page.get_by_role("button", name="Check again").click()
    expect(page.get_by_text("Checking this run")).to_be_visible()
    work()
    page.goto(run_url)
    expect(page.get_by_text("shops/a_cnt")).to_be_visible()
    expect(page.get_by_text("reviews/stars_avg")).to_be_visible()


def test_files_past_the_size_limit_are_never_sent(page_as, robot, tmp_path, settings):
    (tmp_path / "run.csv").write_text("a\n" * 26)
    page = page_as("developer")
    settings.SCRAPEQC_MAX_RUN_BYTES = 50
    page.goto(UPLOAD)
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    drop(page, tmp_path)
    expect(page.get_by_role("alert")).to_contain_text("larger than the limit of 50")
    page.get_by_role("button", name="Upload and check").click()
    expect(page.get_by_role("alert")).to_contain_text("larger than the limit of 50")
    assert posts == []
