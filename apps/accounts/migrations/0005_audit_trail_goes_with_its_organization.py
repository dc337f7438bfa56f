"""An entry can be deleted while its organization has a Deletion. It can never be updated."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

REFUSAL = "The audit trail cannot be edited."
BEING_DELETED = (
    "EXISTS (SELECT 1 FROM accounts_deletion WHERE organization_id = OLD.organization_id)"
)
TRIGGERS = {
    "sqlite": [
        "DROP TRIGGER audit_no_delete",
        "CREATE TRIGGER audit_no_delete BEFORE DELETE ON accounts_auditentry "
        f"WHEN NOT {BEING_DELETED} BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END",
    ],
    "postgresql": [
        "CREATE OR REPLACE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        f"IF TG_OP = 'DELETE' AND {BEING_DELETED} THEN RETURN OLD; END IF; "
        f"RAISE integrity_constraint_violation USING MESSAGE = '{REFUSAL}'; END $$",
    ],
}


def change_triggers(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for statement in TRIGGERS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0004_limits_retention_and_deletion")]
    operations = [migrations.RunPython(change_triggers)]
