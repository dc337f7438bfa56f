from typing import Any

from django.core.management import call_command
from django.db import migrations


def create_table(apps: Any, schema_editor: Any) -> None:
    call_command("createcachetable", "login_cache", verbosity=0)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0005_audit_trail_goes_with_its_organization")]
    operations = [migrations.RunPython(create_table, migrations.RunPython.noop)]
