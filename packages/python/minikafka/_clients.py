"""The settings of a client, in the form that each library takes."""

import ssl
from typing import Any, Literal

from minikafka.reports import ClientSettings

Library = Literal["confluent-kafka", "kafka-python", "aiokafka"]
Role = Literal["consumer", "producer", "admin"]
Keywords = dict[str, Any]  # Each key has its own type, and a narrower one could not be passed with **.


def in_form_of(library: Library, settings: ClientSettings) -> Keywords:
    if library == "confluent-kafka":
        return dict(settings.properties)
    if library not in ("kafka-python", "aiokafka"):
        raise ValueError(f"there is no library {library!r}; choose confluent-kafka, kafka-python or aiokafka")
    keywords: Keywords = {
        "bootstrap_servers": settings.addrs,
        "security_protocol": settings.protocol,
        "sasl_mechanism": settings.mechanism,
        "sasl_plain_username": settings.user,
        "sasl_plain_password": settings.password,
        "ssl_context": ssl.create_default_context(cafile=settings.ca_file) if settings.ca_file else None,
        "heartbeat_interval_ms": settings.heartbeat_ms,
        "auto_commit_interval_ms": settings.auto_commit_ms,
        "fetch_max_wait_ms": settings.fetch_wait_ms,
        "metadata_max_age_ms": settings.metadata_refresh_ms,
        "reconnect_backoff_max_ms": settings.max_reconnect_ms if library == "kafka-python" else None,
    }
    return {name: value for name, value in keywords.items() if value}
