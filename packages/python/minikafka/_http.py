"""Calls of the broker's HTTP API, and its JSON as Python's types."""

import dataclasses
import http.client
import json
import re
import types
import typing
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import Any, BinaryIO, TypeVar
from urllib.parse import quote, urlencode, urlsplit

from minikafka._aio import blocked_loop_hint

T = TypeVar("T")

Duration = float | timedelta | str
"""Seconds, a timedelta, or text such as "8d"."""

Settings = Mapping[str, str | int | bool]
"""Keys of server.properties, or of a topic."""


class MinikafkaError(Exception):
    """The broker has refused, or cannot be reached. `status` is that of HTTP, if there was an answer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class WaitTimeout(MinikafkaError, TimeoutError):
    """What a test waited for did not happen. The message says why."""


def duration(value: Duration | None) -> str | None:
    if value is None or isinstance(value, str):
        return value
    seconds = value.total_seconds() if isinstance(value, timedelta) else value
    return f"{max(round(seconds * 1e6), 1)}us"


def texts(settings: Settings | None) -> dict[str, str]:
    return {k: str(v).lower() if isinstance(v, bool) else str(v) for k, v in (settings or {}).items()}


def pairs(settings: Settings | None) -> list[str]:
    return [f"{key}={value}" for key, value in texts(settings).items()]


def listed(values: str | int | Sequence[str | int]) -> list[str | int]:
    return [values] if isinstance(values, str | int) else list(values)


class Api:
    """Uses no proxy, whatever the environment says."""

    def __init__(self, url: str, token: str) -> None:
        self._address = urlsplit(url).netloc
        self._headers = {"Connection": "close"} | ({"Authorization": "Bearer " + token} if token else {})

    def call(self, kind: type[T], route: str, /, *names: str | int, **fields: object) -> T:
        """Fills the route's {…} with names. The fields that are not None are its query, or its body if it takes one."""
        given = {name: value for name, value in fields.items() if value is not None}
        if route.startswith(("GET ", "DELETE ")):
            answer = self.open(route, *names, query=given)
        else:
            answer = self.open(route, *names, body=json.dumps(given).encode())
        with answer:
            return decode(kind, json.load(answer))

    def open(
        self,
        route: str,
        *names: str | int,
        query: Mapping[str, object] | None = None,
        body: bytes | BinaryIO = b"",
        media_type: str | None = None,
    ) -> http.client.HTTPResponse:
        method, path = route.split(" ")
        # Dots are escaped too, or the server would tidy a name such as ".." out of the path.
        path = re.sub(r"{\w+}", "{}", path).format(*(quote(str(name), safe="").replace(".", "%2E") for name in names))
        headers = self._headers | ({"Content-Type": media_type} if media_type else {})
        connection = http.client.HTTPConnection(self._address, blocksize=1 << 18)
        try:
            connection.request(method, f"{path}?{urlencode(query or {}, doseq=True)}", body, headers)
            answer = connection.getresponse()
        except OSError as error:
            connection.close()
            raise MinikafkaError(f"the broker at {self._address} does not answer: {error}") from None
        if answer.status == http.HTTPStatus.OK:
            return answer
        with answer:
            text = answer.read().decode(errors="replace")
        message = json.loads(text)["error"] if text.startswith("{") else text
        if answer.status == http.HTTPStatus.REQUEST_TIMEOUT:
            raise WaitTimeout(message + blocked_loop_hint(), answer.status)
        raise MinikafkaError(message, answer.status)


def decode(kind: type[T], value: object) -> T:
    return typing.cast(T, _decode(kind, value))


def _decode(kind: Any, value: Any) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if value is None:
        return None
    if origin is types.UnionType:
        return _decode(arguments[0], value)
    if origin is list:
        return [_decode(arguments[0], item) for item in value]
    if origin is dict:
        return {key: _decode(arguments[1], item) for key, item in value.items()}
    if kind is datetime:
        return _time_of(value)
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        fields = _fields_of(kind)
        return kind(**{name: _decode(of, value[key]) for key, (name, of) in fields.items() if key in value})
    return value


def _time_of(text: str) -> datetime:
    """Python 3.10 reads neither Z nor nanoseconds."""
    microseconds = re.sub(r"\.(\d+)", lambda digits: "." + digits[1][:6].ljust(6, "0"), text)
    return datetime.fromisoformat(microseconds.replace("Z", "+00:00"))


@cache
def _fields_of(kind: type) -> dict[str, tuple[str, object]]:
    """A report's fields by their names in JSON: sizeBytes is size_bytes, and from is from_."""
    return {
        re.sub(r"_(\w?)", lambda letter: letter[1].upper(), name): (name, of)
        for name, of in typing.get_type_hints(kind).items()
    }
