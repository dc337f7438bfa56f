import pytest
from django.db import IntegrityError, transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.accounts import audit
from apps.accounts.errors import Forbidden
from apps.accounts.models import AuditEntry
from apps.accounts.validation import storable


@pytest.fixture
def entry(organization, actors, scoped):
    audit.record(
        actors["admin"], "organization.renamed", organization, before={"a\x00": ["\ud83d"]}
    )
    return AuditEntry.objects.get()


def test_an_entry_names_who_did_what_in_any_text(entry):
    assert (entry.actor, entry.target) == ("admin@example.com", "Acme")
    assert entry.details == {"before": {"a\ufffd": ["\ufffd"]}}


def test_the_database_refuses_to_edit_the_trail(entry):
    entries = AuditEntry.objects.all()
    for edit in (entry.save, entries.delete, lambda: entries.update(actor="nobody")):
        with pytest.raises(IntegrityError, match="cannot be edited"), transaction.atomic():
            edit()
    with pytest.raises(Forbidden):
        entry.delete()


@settings(derandomize=True)
@given(st.text(st.characters() | st.sampled_from("\x00\ud800\udfff")))
def test_any_text_is_made_storable_in_place(text):
    assert b"\x00" not in storable(text).encode()
    assert len(storable(text)) == len(text)
