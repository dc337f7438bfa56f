import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("robots", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("turn", models.PositiveBigIntegerField(default=0, editable=False)),
                ("attempts", models.PositiveSmallIntegerField(default=0, editable=False)),
                ("leased_until", models.DateTimeField(blank=True, editable=False, null=True)),
                (
                    "due_at",
                    models.DateTimeField(blank=True, db_index=True, editable=False, null=True),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("RUNNING", "RUNNING"),
                            ("CHECKING", "CHECKING"),
                            ("OK", "OK"),
                            ("QC_FAIL", "QC_FAIL"),
                            ("FAILED", "FAILED"),
                            ("DEFUNCT", "DEFUNCT"),
                        ],
                        default="CHECKING",
                        max_length=10,
                    ),
                ),
                (
                    "mode",
                    models.CharField(
                        choices=[
                            ("normal", "Normal"),
                            ("backfill", "Backfill"),
                            ("trial", "Trial"),
                        ],
                        default="normal",
                        max_length=10,
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("created_by", models.TextField(blank=True)),
                ("finished_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("duration", models.FloatField(blank=True, help_text="In seconds.", null=True)),
                ("emits", models.PositiveBigIntegerField(blank=True, null=True)),
                ("judged_at", models.DateTimeField(blank=True, null=True)),
                (
                    "verdict_status",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("RUNNING", "RUNNING"),
                            ("CHECKING", "CHECKING"),
                            ("OK", "OK"),
                            ("QC_FAIL", "QC_FAIL"),
                            ("FAILED", "FAILED"),
                            ("DEFUNCT", "DEFUNCT"),
                        ],
                        help_text="What Data QC said, before any mark.",
                        max_length=10,
                    ),
                ),
                (
                    "checked",
                    models.BooleanField(default=False, help_text="Whether it met any thresholds."),
                ),
                ("rows", models.PositiveBigIntegerField(blank=True, null=True)),
                (
                    "first_finding",
                    models.TextField(blank=True, help_text="For a FAILED run, the cause."),
                ),
                ("finding_count", models.PositiveIntegerField(default=0)),
                (
                    "records_at",
                    models.TextField(
                        blank=True, help_text="The robot's, when the run was checked."
                    ),
                ),
                (
                    "marked_status",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("RUNNING", "RUNNING"),
                            ("CHECKING", "CHECKING"),
                            ("OK", "OK"),
                            ("QC_FAIL", "QC_FAIL"),
                            ("FAILED", "FAILED"),
                            ("DEFUNCT", "DEFUNCT"),
                        ],
                        max_length=10,
                    ),
                ),
                ("marked_by", models.TextField(blank=True)),
                ("marked_at", models.DateTimeField(blank=True, null=True)),
                (
                    "accepted",
                    models.BooleanField(default=False, help_text="Marked OK as the new normal."),
                ),
                (
                    "snoozed",
                    models.BooleanField(
                        default=False, help_text="It passed only thanks to a snooze."
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="accounts.organization"
                    ),
                ),
                (
                    "robot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="robots.robot",
                    ),
                ),
            ],
            options={
                "ordering": ["-finished_at", "-pk"],
            },
        ),
        migrations.CreateModel(
            name="RunFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("table", models.CharField(blank=True, max_length=100)),
                ("content", models.FileField(max_length=255, upload_to="")),
                ("size", models.PositiveBigIntegerField()),
                ("sha256", models.CharField(max_length=64, verbose_name="SHA-256")),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="accounts.organization"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="RunResult",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("profile", models.BinaryField()),
                ("verdict", models.BinaryField()),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="accounts.organization"
                    ),
                ),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="result",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["robot", "-finished_at", "-id"], name="run_newest_first"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("status__in", ["RUNNING", "CHECKING", "OK", "QC_FAIL", "FAILED", "DEFUNCT"])
                ),
                name="run_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(("mode__in", ["normal", "backfill", "trial"])), name="run_mode"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(("duration__gte", 0)), name="run_duration"
            ),
        ),
    ]
