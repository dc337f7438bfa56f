from io import BytesIO

from django.test import Client
from django.test.client import MULTIPART_CONTENT


def test_a_page_refuses_an_oversized_upload_before_reading_it(robot, members, settings):
    settings.SCRAPEQC_MAX_RUN_BYTES = 2**20
    client = Client(enforce_csrf_checks=True)
    client.force_login(members["developer"].user)
    client.get(url := "/o/acme/robots/shop/upload/")
    body = BytesIO(b"x" * 3 * 2**20)
    response = client.generic(
        "POST", url, body.getvalue(), MULTIPART_CONTENT, **{"wsgi.input": body}
    )
    assert response.status_code == 413
    assert response.text.startswith("A run may hold at most 1.0 MB")
    assert body.tell() == 0
