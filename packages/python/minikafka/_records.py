"""Records, and the bytes of keys and values."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, is_dataclass
from datetime import date, time
from decimal import Decimal
from typing import Any, ClassVar, Protocol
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
