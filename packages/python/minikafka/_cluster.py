"""A running cluster, and its verbs. Each returns once clients can see its effect."""

import json
import secrets
import shutil
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from os import PathLike, fspath
from pathlib import Path
from typing import Literal

from minikafka import _bulk, reports
from minikafka._aio import in_thread
from minikafka._clients import Keywords, Library, Role, in_form_of
from minikafka._http import Api, Duration, MinikafkaError, Settings, WaitTimeout, decode, duration, listed, pairs
from minikafka._process import Process
from minikafka._records import Data, Document, Headers, Record, as_bytes, as_pairs, is_document
from minikafka._verbs import Verbs

Partitioner = Literal["murmur2", "crc32", "fnv1a"]
SchemaType = Literal["AVRO", "PROTOBUF", "JSON"]
FilePath = str | PathLike[str]


def _source(text: str, type_: SchemaType, references: Mapping[str, str] | None) -> dict[str, object]:
    entries = [{"name": name, "subject": subject} for name, subject in (references or {}).items()]
    return {"text": text, "type": type_, "references": entries}


def start(
    *,
    brokers: int | None = None,
    topics: str | Sequence[str] = (),
    settings: Settings | None = None,
    kafka_version: str | None = None,
    fixtures: FilePath | None = None,
    snapshot: FilePath | None = None,
    users: Mapping[str, str] | None = None,
    tls: bool = False,
    chaos: int | str | None = None,
    chaos_faults: str | Sequence[str] = (),
    audit: bool = False,
    waive: str | Sequence[str] = (),
    args: Sequence[str] = (),
) -> "Cluster":
    """Starts a throwaway cluster on free ports. Close it, or use it in a `with`.

    A topic is NAME[:PARTITIONS[:RF[:KEY=VALUE...]]], and args are further flags of `minikafka serve`.
    kafka_version, such as "3.6", offers only the APIs and features of that release.
    chaos is a seed or "random". chaos_faults are exact ones, as `minikafka run --shrink` prints them.
    """
    flags = [f"--topic={topic}" for topic in listed(topics)]
    flags += [f"--override={pair}" for pair in pairs(settings)]
    flags += [f"--user={name}:{password}" for name, password in (users or {}).items()]
    flags += [] if brokers is None else [f"--brokers={brokers}"]
    flags += [f"--kafka-version={kafka_version}"] if kafka_version else []
    flags += [f"--fixtures={fspath(fixtures)}"] if fixtures else []
    flags += [f"--snapshot={fspath(snapshot)}"] if snapshot else []
    flags += ["--tls"] if tls else []
    flags += [] if chaos in (None, "") else [f"--chaos={chaos}"]
    flags += [f"--chaos-faults={fault}" for fault in listed(chaos_faults)]
    flags += ["--audit"] if audit else []
    flags += [f"--waive={code}" for code in listed(waive)]
    token = secrets.token_hex() if users else ""
    return Cluster(Process([*flags, *args], {"MINIKAFKA_HTTP_TOKEN": token} if token else {}), token)


class Node:
    """The verbs that break a node hit its broker, and with `controller` its Raft voter too."""

    def __init__(self, api: Api, node_id: int) -> None:
        self._api = api
        self._id = node_id

    def _do(self, verb: str, controller: bool = False) -> reports.NodeStatus:
        return self._api.call(reports.NodeStatus, "POST /v1/nodes/{id}/{verb}", self._id, verb, controller=controller)

    def kill(self, *, controller: bool = False) -> reports.NodeStatus:
        """Crashes it. Its port refuses connections."""
        return self._do("kill", controller)

    def stop(self, *, controller: bool = False) -> reports.NodeStatus:
        """Shuts it down cleanly."""
        return self._do("stop", controller)

    def pause(self, *, controller: bool = False) -> reports.NodeStatus:
        """Freezes all its traffic."""
        return self._do("pause", controller)

    def isolate(self, *, controller: bool = False) -> reports.NodeStatus:
        """Cuts it off from the other nodes, while clients still reach it."""
        return self._do("isolate", controller)

    def lag(self) -> reports.NodeStatus:
        """Stalls its fetches from its leaders."""
        return self._do("lag")

    def start(self) -> reports.NodeStatus:
        """Brings it back on its own port."""
        return self._do("start")

    def resume(self) -> reports.NodeStatus:
        """Undoes pause."""
        return self._do("resume")

    def heal(self) -> reports.NodeStatus:
        """Undoes isolate, lag and pause."""
        return self._do("heal")

    def advertise(self, address: str, *, listener: str | None = None) -> reports.NodeStatus:
        """Changes the HOST:PORT that clients are given."""
        route = "PUT /v1/nodes/{id}/advertised"
        return self._api.call(reports.NodeStatus, route, self._id, address=address, listener=listener)


class AsyncVerbs:
    """Each runs in a thread, so that an application on the test's event loop goes on meanwhile."""

    def __init__(self, cluster: "Cluster") -> None:
        self.produce = in_thread(cluster.produce)
        self.produce_all = in_thread(cluster.produce_all)
        self.consume = in_thread(cluster.consume)
        self.wait_caught_up = in_thread(cluster.wait_caught_up)
        self.wait_idle = in_thread(cluster.wait_idle)
        self.wait_members = in_thread(cluster.wait_members)
        self.wait_records = in_thread(cluster.wait_records)


class Cluster(Verbs):
    """Get one from the fixture `minikafka`, or from `start`."""

    def __init__(self, process: Process, token: str) -> None:
        self._process = process
        self.bootstrap: str = process.ready["bootstrap"]
        """For a client's bootstrap.servers."""
        self.http_url: str = process.ready["http"]
        """The HTTP API and the page."""
        self.registry_url: str = process.ready.get("registry", "")
        """For a serializer's schema.registry.url."""
        self.token: str = process.ready.get("token", token)
        self.ca_file: str | None = process.ready.get("ca")
        """With tls, the certificate that clients must trust."""
        self._api = Api(self.http_url, self.token)
        self._call = self._api.call
        self.aio = AsyncVerbs(self)
        """The verbs that wait, for an async test: `await minikafka.aio.wait_idle()`."""

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops the cluster, and removes its data."""
        self._process.close()

    def log(self) -> str:
        """The broker's latest warnings and errors."""
        return self._process.log()

    def client_settings(
        self,
        role: Role = "consumer",
        *,
        library: Library = "confluent-kafka",
        user: str | None = None,
        group_protocol: Literal["classic", "consumer", "share"] | None = None,
    ) -> Keywords:
        """What a client needs for this cluster: the address, a login, the CA, and timers that are short.

        For confluent-kafka it is the configuration, and for the others their keyword arguments.
        """
        options = {"role": role, "library": "librdkafka", "user": user, "groupProtocol": group_protocol}
        return in_form_of(library, self._call(reports.ClientSettings, "POST /v1/client-settings", **options))

    # Records

    def produce(
        self,
        topic: str,
        value: Data | Document,
        *,
        key: Data | Document = None,
        headers: Headers = (),
        partition: int | None = None,
        timestamp: datetime | int | None = None,
        partitioner: Partitioner | None = None,
        subject: str | None = None,
        key_subject: str | None = None,
    ) -> reports.Written:
        """Writes one record with acks=all. A number for timestamp is Unix milliseconds.

        A dict, a list or a dataclass is sent as JSON, or by the schema TOPIC-value if the registry has one.
        With a subject, the value is JSON, and is encoded with that subject's latest schema.
        """
        ms = round(timestamp.timestamp() * 1000) if isinstance(timestamp, datetime) else timestamp
        record = Record(
            as_bytes(value), key=as_bytes(key), headers=as_pairs(headers), partition=partition, timestamp_ms=ms
        )
        options = {"partitioner": partitioner, "subject": subject, "keySubject": key_subject}
        return self._write(topic, [record], jsonValues=is_document(value), jsonKeys=is_document(key), **options)[0]

    def produce_all(
        self,
        topic: str,
        records: Iterable[Record],
        *,
        partitioner: Partitioner | None = None,
        subject: str | None = None,
        key_subject: str | None = None,
    ) -> list[reports.Written]:
        """Writes any number of records. The partitioner of confluent-kafka is crc32; the default is Java's."""
        return self._write(topic, records, partitioner=partitioner, subject=subject, keySubject=key_subject)

    def _write(self, topic: str, records: Iterable[Record], **options: object) -> list[reports.Written]:
        route, body = "POST /v1/topics/{topic}/records", _bulk.write_body(options, records)
        with self._api.open(route, topic, body=body, media_type=_bulk.MEDIA_TYPE) as answer:
            return decode(reports.WrittenBody, json.load(answer)).written

    def consume(
        self,
        topic: str,
        *,
        count: int | None = None,
        timeout: Duration | None = None,
        key: Data = None,
        headers: Headers = (),
        contains: Data = None,
        committed: bool = False,
        partition: int | None = None,
        offset: int | None = None,
        last: int | None = None,
        since: Duration | None = None,
        from_end: bool = False,
        by_time: bool = False,
        decode: bool = False,
    ) -> list[Record]:
        """Reads the records that match. With a timeout it waits for count of them, or for one, or raises.

        decode turns keys and values that name a schema into JSON, before they are matched.
        """
        query: dict[str, object] = {
            **{"key": key, "contains": contains, "committed": committed, "partition": partition, "offset": offset},
            **{"last": last, "since": duration(since), "fromEnd": from_end, "byTime": by_time},
            "header": [name.encode() + b"=" + (value or b"") for name, value in as_pairs(headers)],
            "timeout": duration(timeout),
            "encoding": "binary",
            "decode": decode,
        }
        records: list[Record] = []
        while count is None or len(records) < count:
            query["max"] = None if count is None else count - len(records)
            given = {name: value for name, value in query.items() if value is not None}
            with self._api.open("GET /v1/topics/{topic}/records", topic, query=given) as answer:
                page, more = _bulk.read_page(answer.read())
            records += more
            if "timedOut" in page:
                raise WaitTimeout(page["timedOut"])
            if "next" not in page:
                break
            query["cursor"] = page["next"]
        return records

    # Schemas. References map the name that a text uses to the subject whose latest version has it.

    def register_schema(
        self, subject: str, text: str, *, type_: SchemaType = "AVRO", references: Mapping[str, str] | None = None
    ) -> reports.Schema:
        return self._call(reports.Schema, "POST /v1/subjects/{subject}", subject, **_source(text, type_, references))

    def check_schema(
        self, subject: str, text: str, *, type_: SchemaType = "AVRO", references: Mapping[str, str] | None = None
    ) -> reports.SchemaVerdict:
        """Says what a schema would break, and changes nothing."""
        source = _source(text, type_, references)
        return self._call(reports.SchemaVerdict, "POST /v1/subjects/{subject}/check", subject, **source)

    # Groups

    def reset_group(self, group: str, to: str | int, *, topics: str | Sequence[str] = ()) -> reports.Group:
        """Moves a group's offsets to earliest, latest, an offset, a time, or a time ago such as -1h."""
        return self._call(reports.Group, "POST /v1/groups/{group}/reset", group, to=str(to), topics=listed(topics))

    # Nodes

    def node(self, node_id: int) -> Node:
        return Node(self._api, node_id)

    # Snapshots

    def save_snapshot(self, path: FilePath) -> None:
        with self._api.open("GET /v1/snapshot") as archive, Path(path).open("wb") as file:
            shutil.copyfileobj(archive, file)

    def load_snapshot(self, path: FilePath) -> None:
        with Path(path).open("rb") as file:
            self._api.open("PUT /v1/snapshot", body=file).close()

    # Reports

    def config(self, topic: str | None = None) -> reports.ConfigReport:
        """Each setting in force with its source: a topic's, or the brokers' own."""
        if topic is None:
            return self._call(reports.ConfigReport, "GET /v1/config")
        return self._call(reports.ConfigReport, "GET /v1/topics/{topic}/config", topic)

    def troubles(self, *, since: Duration | None = None) -> str:
        """The broker's warnings, its refusals and each stuck group's reasons, as a failed test's report has them."""
        try:
            return self._call(reports.Troubles, "GET /v1/troubles", since=duration(since)).text
        except MinikafkaError as error:
            return f"{error}\n{self._process.log()}"
