"""Records, and their JSON."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, is_dataclass
from datetime import date, time
from decimal import Decimal
from typing import Any, ClassVar, Protocol, TypedDict
from uuid import UUID

Data = bytes | str | None
"""A key or a value. Text is sent as UTF-8."""


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


Document = Mapping[str, object] | Sequence[object] | _Dataclass
"""A key or a value that is sent as JSON."""

Headers = Mapping[str, Data] | Sequence[tuple[str, Data]]


@dataclass(frozen=True)
class Record:
    """One message. A value of None is a tombstone."""

    value: bytes | None
    _: KW_ONLY
    key: bytes | None = None
    headers: list[tuple[str, bytes | None]] = field(default_factory=list)
    timestamp_ms: int | None = None
    partition: int | None = None
    # Only consume sets these.
    offset: int = -1
    aborted: bool = False
    uncommitted: bool = False
    decode_error: str | None = None
    """With decode, why the value or the key was left as it is."""


class _Encoded(TypedDict):
    base64: str


class _HeaderJson(TypedDict):
    key: str
    value: _Encoded | None


class RecordJson(TypedDict, total=False):
    key: _Encoded | None
    value: _Encoded | None
    headers: list[_HeaderJson]
    timestampMs: int | None
    partition: int | None
    offset: int
    aborted: bool
    uncommitted: bool
    keyError: str
    valueError: str


class PageJson(TypedDict, total=False):
    records: list[RecordJson]
    next: str
    timedOut: str


def is_document(data: Data | Document) -> bool:
    return data is not None and not isinstance(data, str | bytes | bytearray | memoryview)


def _plain(value: object) -> object:
    """What JSON has no type for."""
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | UUID):
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON; give bytes, text, a dict, a list or a dataclass")


def as_bytes(data: Data | Document) -> bytes | None:
    if isinstance(data, str):
        return data.encode()
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    if data is None:
        return None
    return json.dumps(data, default=_plain, separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode()


def as_pairs(headers: Headers) -> list[tuple[str, bytes | None]]:
    return [(key, as_bytes(value)) for key, value in (headers.items() if isinstance(headers, Mapping) else headers)]


def _encode(data: Data) -> _Encoded | None:
    raw = as_bytes(data)
    return None if raw is None else {"base64": base64.b64encode(raw).decode()}


def _decode(encoded: _Encoded | None) -> bytes | None:
    return None if encoded is None else base64.b64decode(encoded["base64"])


def to_json(record: Record) -> RecordJson:
    return {
        "key": _encode(record.key),
        "value": _encode(record.value),
        "headers": [{"key": key, "value": _encode(value)} for key, value in record.headers],
        "timestampMs": record.timestamp_ms,
        "partition": record.partition,
    }


def from_json(record: RecordJson) -> Record:
    return Record(
        _decode(record["value"]),
        key=_decode(record["key"]),
        headers=[(header["key"], _decode(header["value"])) for header in record.get("headers", [])],
        timestamp_ms=record["timestampMs"],
        partition=record["partition"],
        offset=record["offset"],
        aborted=record.get("aborted", False),
        uncommitted=record.get("uncommitted", False),
        decode_error=record.get("valueError") or record.get("keyError"),
    )
