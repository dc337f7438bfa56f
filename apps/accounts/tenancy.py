from functools import cache
from graphlib import TopologicalSorter

from django.apps import apps

from apps.accounts.models import TenantModel


@cache
def tenant_models() -> tuple[type[TenantModel], ...]:
    """Every table of organizations' rows, each after those that it points to."""
    models = [model for model in apps.get_models() if issubclass(model, TenantModel)]
    order: TopologicalSorter[type[TenantModel]] = TopologicalSorter()
    for model in models:
        targets = {field.related_model for field in model._meta.fields}
        order.add(model, *(other for other in models if other in targets and other is not model))
    return tuple(order.static_order())
