"""The queue has no pages: a Schedule runs any dotted path, and our own rows are the truth."""

from django.contrib import admin
from django_q import admin as queue_admin

admin.site.unregister(
    [queue_admin.Schedule, queue_admin.Success, queue_admin.Failure, queue_admin.OrmQ]
)
