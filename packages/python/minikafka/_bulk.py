"""The binary form in which records pass through the HTTP API: a line of JSON, and then the records."""

import json
import struct
from collections.abc import Iterable, Mapping

from minikafka._http import MinikafkaError
from minikafka._records import Record, as_bytes, as_pairs

MEDIA_TYPE = "application/vnd.minikafka.records"

# Size, flags, partition, timestamp and offset; three fields that are not used here; the lengths of the key and the
# value, and the number of headers.
_HEAD = struct.Struct(">iBiqq12xiii")
_LENGTH = struct.Struct(">i")
_HAS_PARTITION, _HAS_TIMESTAMP, _ABORTED, _UNCOMMITTED, _HAS_NOTES = 1, 2, 4, 8, 16


def _length(data: bytes | None) -> int:
    return -1 if data is None else len(data)


def _field(data: bytes | None) -> bytes:
    return _LENGTH.pack(_length(data)) + (data or b"")


def _pack(record: Record) -> bytes:
    key, value = as_bytes(record.key), as_bytes(record.value)
    rest = (key or b"") + (value or b"")
    if record.headers:
        rest += b"".join(_field(name.encode()) + _field(data) for name, data in as_pairs(record.headers))
    partition, ms = record.partition, record.timestamp_ms
    flags = (0 if partition is None else _HAS_PARTITION) | (0 if ms is None else _HAS_TIMESTAMP)
    lengths = _length(key), _length(value), len(record.headers)
    try:
        return _HEAD.pack(_HEAD.size + len(rest), flags, partition or 0, ms or 0, 0, *lengths) + rest
    except struct.error as error:
        raise MinikafkaError(f"cannot write partition {partition!r} and timestamp {ms!r}: {error}") from None


def write_body(options: Mapping[str, object], records: Iterable[Record]) -> bytes:
    line = json.dumps({name: value for name, value in options.items() if value is not None})
    return b"".join([line.encode(), b"\n", *map(_pack, records)])


def _fields(data: bytes) -> list[bytes | None]:
    fields: list[bytes | None] = []
    at = 0
    while at < len(data):
        (length,) = _LENGTH.unpack_from(data, at)
        at += _LENGTH.size
        fields.append(None if length < 0 else data[at : at + length])
        at += max(length, 0)
    return fields


def _text(data: bytes | None) -> str:
    return (data or b"").decode(errors="replace")


def read_page(page: bytes) -> tuple[dict[str, str], list[Record]]:
    """Returns the page's cursors, and its records."""
    at = page.index(b"\n") + 1
    cursors, records = json.loads(page[:at]), []
    while at < len(page):
        size, flags, partition, ms, offset, key_bytes, value_bytes, header_count = _HEAD.unpack_from(page, at)
        key_at = at + _HEAD.size
        value_at = key_at + max(key_bytes, 0)
        rest_at = value_at + max(value_bytes, 0)
        at += size
        headers, error = [], None
        if rest_at < at:
            rest = _fields(page[rest_at:at])
            headers = [(_text(rest[2 * i]), rest[2 * i + 1]) for i in range(header_count)]
            if flags & _HAS_NOTES:  # The last two are the errors of the key and of the value.
                error = _text(rest[-1] or rest[-2]) or None
        record = Record(
            None if value_bytes < 0 else page[value_at:rest_at],
            key=None if key_bytes < 0 else page[key_at:value_at],
            headers=headers,
            timestamp_ms=ms,
            partition=partition,
            offset=offset,
            aborted=bool(flags & _ABORTED),
            uncommitted=bool(flags & _UNCOMMITTED),
            decode_error=error,
        )
        records.append(record)
    return cursors, records
