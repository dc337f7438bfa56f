import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.db import connection, transaction
from django.utils import timezone

from apps.alerts import retrying
from apps.alerts.models import OutboxEmail
from apps.alerts.outbox import queue_email, send_due
from tests.mail_server import body, free_port, smtp_server, use_smtp

pytestmark = pytest.mark.usefixtures("scoped")

OWNER, CLIENT = "owner@example.com", "client@example.com"


@pytest.fixture
def mailbox(settings):
    with smtp_server() as mailbox:
        use_smtp(settings, mailbox.port)
        yield mailbox


@pytest.fixture
def queue(organization):
    def queue(*recipients, **changes):
        letter = {"subject": "Größe", "text": "plain ü", "html": "<p>rich</p>", "key": "k"}
        queue_email(organization=organization, recipients=recipients, **letter | changes)

    return queue


@pytest.fixture
def later(time_machine):
    def send_after(wait):
        time_machine.move_to(timezone.now() + wait)
        send_due()

    return send_after


def test_each_recipient_gets_one_message_of_their_own(queue, mailbox):
    queue(OWNER, CLIENT, " Owner@Example.com")
    queue(OWNER)
    send_due()
    send_due()

    assert [message["To"] for message in mailbox.messages] == mailbox.recipients == [OWNER, CLIENT]
    message = mailbox.messages[0]
    assert message["Subject"] == "Größe"
    assert (body(message).strip(), body(message, "html").strip()) == ("plain ü", "<p>rich</p>")


def test_mail_of_a_change_that_was_rolled_back_is_never_sent(queue, mailbox):
    with transaction.atomic():
        queue(OWNER)
        transaction.set_rollback(True)
    send_due()
    assert mailbox.messages == []


def test_a_line_break_in_the_subject_adds_no_header(queue, mailbox):
    queue(OWNER, subject="Shop\r\nBcc: other@example.com")
    send_due()
    assert mailbox.recipients == [OWNER]
    assert mailbox.messages[0]["Subject"] == "Shop Bcc: other@example.com"


def test_a_temporary_refusal_is_retried_after_a_wait_that_doubles(queue, mailbox, later):
    mailbox.refuse_data = ["451 try later", "421 busy"]
    queue(OWNER)
    send_due()
    send_due()
    assert "try later" in OutboxEmail.objects.get().last_error
    later(retrying.FIRST_WAIT)
    later(retrying.FIRST_WAIT)
    assert (mailbox.recipients, OutboxEmail.objects.get().attempts) == ([], 2)

    later(retrying.FIRST_WAIT)
    assert (mailbox.recipients, OutboxEmail.objects.get().state) == ([OWNER], "sent")


@pytest.mark.parametrize(
    ("reply", "state", "received"),
    [
        ("450 greylisted", "sent", [CLIENT, OWNER]),
        ("530 log in first", "sent", [CLIENT, OWNER]),
        ("550 no such user", "given up", [CLIENT]),
    ],
)
def test_one_refused_recipient_neither_delays_nor_repeats_the_others(
    queue, mailbox, later, reply, state, received
):
    mailbox.refuse_recipient[OWNER] = reply
    queue(OWNER, CLIENT)
    send_due()
    assert mailbox.recipients == [CLIENT]

    mailbox.refuse_recipient.clear()
    later(timedelta(hours=1))
    assert mailbox.recipients == received
    assert OutboxEmail.objects.get(recipient=OWNER).state == state


def test_mail_waits_for_a_server_that_is_down(queue, settings, later):
    port = free_port()
    use_smtp(settings, port)
    queue(OWNER)
    send_due()
    with smtp_server(port) as mailbox:
        later(retrying.FIRST_WAIT)
    assert mailbox.recipients == [OWNER]


def test_mail_is_given_up_after_about_three_days(queue, mailbox, later):
    mailbox.refuse_recipient[OWNER] = "452 mailbox full"
    queue(OWNER)
    while (email := OutboxEmail.objects.get()).due_at:
        later(email.due_at - timezone.now() + timedelta(seconds=1))
    assert email.state == "given up"
    assert round((timezone.now() - email.created_at) / timedelta(days=1)) == 3


def test_mail_claimed_by_a_sender_that_died_goes_when_the_lease_ends(queue, mailbox, later):
    queue(OWNER)
    assert retrying.claim(OutboxEmail.objects.get())
    send_due()
    assert mailbox.recipients == []
    later(retrying.LEASE)
    assert mailbox.recipients == [OWNER]


@pytest.mark.django_db(transaction=True)
def test_senders_that_work_at_once_send_each_message_once(queue, mailbox):
    addresses = [f"client{number:02}@example.com" for number in range(20)]
    queue(*addresses)

    def send(_):
        send_due()
        connection.close()

    with ThreadPoolExecutor(4) as senders:
        list(senders.map(send, range(4)))
    assert sorted(mailbox.recipients) == addresses


@pytest.mark.parametrize(
    ("status", "state"),
    [(200, "sent"), (400, "given up"), *((code, "waiting") for code in (401, 408, 429, 503))],
)
def test_a_provider_is_tried_again_unless_it_refused_the_message(queue, settings, status, state):
    class Provider(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b'{"id": "1", "message": "Queued. Thank you."}')

    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        settings.EMAIL_BACKEND = "anymail.backends.mailgun.EmailBackend"
        url = f"http://127.0.0.1:{server.server_port}/"
        settings.ANYMAIL = {"MAILGUN_API_KEY": "key", "MAILGUN_API_URL": url}
        queue(OWNER)
        send_due()

    email = OutboxEmail.objects.get()
    assert email.state == state
    assert status == 200 or str(status) in email.last_error


def test_with_no_mail_server_each_message_is_a_file(queue, settings, tmp_path):
    settings.EMAIL_BACKEND = "apps.alerts.mail_folder.EmailBackend"
    settings.EMAIL_FILE_PATH = tmp_path / "mail"
    queue(OWNER, CLIENT)
    send_due()

    files = sorted((tmp_path / "mail").iterdir())
    messages = [message_from_bytes(file.read_bytes(), policy=policy.default) for file in files]
    assert [message["To"] for message in messages] == [OWNER, CLIENT]
