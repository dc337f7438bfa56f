import datetime

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Robot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(max_length=100)),
                ("name", models.CharField(max_length=200)),
                (
                    "expected_interval",
                    models.DurationField(
                        blank=True,
                        help_text="The usual time between runs.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(
                                datetime.timedelta(seconds=60),
                                "The interval must be at least a minute.",
                            ),
                            django.core.validators.MaxValueValidator(
                                datetime.timedelta(days=3660),
                                "The interval must be at most ten years.",
                            ),
                        ],
                    ),
                ),
                (
                    "identity",
                    models.JSONField(
                        blank=True, default=list, help_text="The fields that identify a record."
                    ),
                ),
                (
                    "records_at",
                    models.CharField(
                        blank=True,
                        help_text="Where the records are in a JSON file that holds several arrays.",
                        max_length=500,
                    ),
                ),
                (
                    "keep_learning",
                    models.BooleanField(
                        default=True, help_text="Once trained, keep learning from each OK run."
                    ),
                ),
                ("last_turn", models.PositiveBigIntegerField(default=0, editable=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "edited_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "clients",
                    models.ManyToManyField(
                        blank=True, related_name="client_robots", to="accounts.member"
                    ),
                ),
                (
                    "last_editor",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="edited_robots",
                        to="accounts.member",
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="accounts.organization"
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="owned_robots",
                        to="accounts.member",
                    ),
                ),
            ],
            options={
                "ordering": ["name", "pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("organization", "slug"), name="robot_slug_once")
                ],
            },
        ),
    ]
