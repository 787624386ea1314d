"""The fields of each kind of webhook and connector, as their models describe them."""

from functools import cache
from typing import Any, NamedTuple

from sitewell.deliver.connectors.providers import PROVIDERS, VECTOR_STORES
from sitewell.deliver.destinations import Destination, Subscription, Webhook

_CAPITALS = {"url": "URL", "id": "ID", "api": "API", "sas": "SAS"}
# Only for the fields whose name does not say enough.
_HELP = {
    "s3.endpoint": "For a compatible store, such as MinIO or R2.",
    "s3.session_token": "Only for temporary credentials.",
    "gcs.service_account": "Paste the contents of its JSON key file.",
    "azure.sas_token": "In place of the account key.",
    "pgvector.url": "As in postgresql://user@host/database.",
}


class Input(NamedTuple):
    name: str
    label: str
    help: str
    is_required: bool
    is_secret: bool
    default: Any
    choices: list[str]


@cache
def inputs_by_kind() -> dict[str, list[Input]]:
    return {kind: _inputs_of(model) for kind, model in ({Webhook.kind: Webhook} | PROVIDERS | VECTOR_STORES).items()}


def _inputs_of(model: type[Destination]) -> list[Input]:
    """What must be given comes first, then the other secrets."""
    schema = model.model_json_schema()["properties"]
    inputs = [
        Input(
            name=name,
            label=" ".join(_CAPITALS.get(word.lower(), word) for word in name.capitalize().split("_")),
            help=_HELP.get(f"{model.kind}.{name}", field.description or ""),
            is_required=field.is_required(),
            is_secret=name in model.secret_fields(),
            default=schema[name].get("default"),
            choices=schema[name].get("enum", []),
        )
        for name, field in model.model_fields.items()
        if name not in Subscription.model_fields
    ]
    return sorted(inputs, key=lambda each: (not each.is_required, not each.is_required and not each.is_secret))
