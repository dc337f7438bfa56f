from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("api", "0001_initial")]

    operations = [
        migrations.RunSQL(
            "DELETE FROM api_idempotentpost WHERE status_code IS NULL", migrations.RunSQL.noop
        ),
        migrations.AlterField(
            model_name="idempotentpost",
            name="status_code",
            field=models.PositiveSmallIntegerField(),
        ),
    ]
