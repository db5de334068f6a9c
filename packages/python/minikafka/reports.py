# Code generated from openapi.json by "go test ./packages -update". DO NOT EDIT.
"""What the verbs and reports return."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True, kw_only=True)
class Audit:
    blind_spots: list[str]
    findings: list[Finding]
    notes: list[Finding]
    waived: list[Finding]


@dataclass(frozen=True, kw_only=True)
class Cause:
    detail: str
    reason: str
    setting: Setting | None = None
    sooner: str | None = None


@dataclass(frozen=True, kw_only=True)
class Chaos:
    faults: list[ChaosFault]
    intensity: str
    kinds: list[str]
    running: bool
    seed: int | None = None
    total: int


@dataclass(frozen=True, kw_only=True)
class ChaosFault:
    api: str
    client_id: str
    kind: str
    node: int
    request: int
    text: str


@dataclass(frozen=True, kw_only=True)
class Client:
    client_id: str
    connections: int
    groups: list[str]
    host: str
    last_error: ClientError | None = None
    last_seen_at: datetime
    principal: str
    problems: list[Reason]
    reads: list[str]
    software: str
    version: str
    writes: list[str]


@dataclass(frozen=True, kw_only=True)
class ClientError:
    api: str
    at: datetime
    error: str
    group: str | None = None
    message: str | None = None
    topic: str | None = None


@dataclass(frozen=True, kw_only=True)
class ClientList:
    clients: list[Client]
    silent_nodes: list[int] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class ConfigReport:
    nodes: list[NodeConfig]
    silent_nodes: list[int] = field(default_factory=list)
    topic: str | None = None
    warnings: list[Warning]


@dataclass(frozen=True, kw_only=True)
class ConfigValue:
    key: str
    no_effect: bool = False
    overrides: list[Setting]
    secret: bool = False
    setting: Setting
    value: str


@dataclass(frozen=True, kw_only=True)
class DeletedVersions:
    versions: list[int]


@dataclass(frozen=True, kw_only=True)
class Deliveries:
    count: int
    first_offset: int
    last_offset: int


@dataclass(frozen=True, kw_only=True)
class Departure:
    at: datetime
    client_id: str
    joined_at: datetime
    member: str
    why: str


@dataclass(frozen=True, kw_only=True)
class DiskReport:
    nodes: list[NodeDisk]
    silent_nodes: list[int] = field(default_factory=list)
    size_bytes: int
    topics: list[TopicDisk]
    warnings: list[Warning]


@dataclass(frozen=True, kw_only=True)
class Effect:
    freed_bytes: int
    losses: list[Loss]
    with_: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Event:
    action: str
    base_offset: int
    next_offset: int
    node: int
    partition: int
    reason: str
    segments: int | None = None
    size_bytes: int
    topic: str


@dataclass(frozen=True, kw_only=True)
class EventsBody:
    events: list[Event]


@dataclass(frozen=True, kw_only=True)
class Explanation:
    effect: Effect | None = None
    replicas: list[ReplicaExplanation]
    silent_nodes: list[int] = field(default_factory=list)
    topic: str
    warnings: list[Warning]


@dataclass(frozen=True, kw_only=True)
class Fault:
    api: str
    client_id: str | None = None
    count: int | None = None
    delay: str | None = None
    drop: str | None = None
    error: str | None = None
    group: str | None = None
    hits: int | None = None
    id: int | None = None
    node: int | None = None
    partition: int | None = None
    topic: str | None = None


@dataclass(frozen=True, kw_only=True)
class FaultsBody:
    faults: list[Fault]


@dataclass(frozen=True, kw_only=True)
class Finding:
    client_id: str
    code: str
    count: int
    text: str


@dataclass(frozen=True, kw_only=True)
class Group:
    assignor: str
    caught_up: bool
    coordinator: int
    departures: list[Departure]
    epoch: int
    id: str
    lag: int | None = None
    lag_reason: str | None = None
    members: list[GroupMember]
    partitions: list[GroupPartition]
    problem: str | None = None
    protocol_type: str
    rebalances: list[Rebalance]
    state: str
    type: str


@dataclass(frozen=True, kw_only=True)
class GroupExplanation:
    group: str
    reasons: list[Reason]
    silent_nodes: list[int] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class GroupList:
    groups: list[Group]
    silent_nodes: list[int] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class GroupMember:
    assigned: list[TopicPartition]
    assigned_at: datetime
    awaited_to: str | None = None
    awaited_until: datetime | None = None
    client_id: str
    host: str
    id: str
    instance_id: str | None = None
    joined_at: datetime
    pattern: str | None = None
    since_heartbeat_ms: int
    topics: list[str]


@dataclass(frozen=True, kw_only=True)
class GroupPartition:
    client_id: str | None = None
    committed: int | None = None
    committed_at: datetime | None = None
    exhausted: list[Deliveries] = field(default_factory=list)
    high_watermark: int | None = None
    lag: int | None = None
    lag_reason: str | None = None
    locks: list[RecordLock] = field(default_factory=list)
    member: str | None = None
    partition: int
    start_offset: int | None = None
    topic: str


@dataclass(frozen=True, kw_only=True)
class Loss:
    from_offset: int
    group: str
    partition: int
    unread: int


@dataclass(frozen=True, kw_only=True)
class NodeConfig:
    node: int
    values: list[ConfigValue]


@dataclass(frozen=True, kw_only=True)
class NodeDisk:
    folders: list[Volume]
    full_policy: str
    max_bytes: int
    node: int
    set_aside: list[SetAsideFolder] = field(default_factory=list)
    size_bytes: int
    used_bytes: int


@dataclass(frozen=True, kw_only=True)
class NodeStatus:
    address: str | None = None
    broker: str | None = None
    fenced: bool
    id: int
    voter: str | None = None


@dataclass(frozen=True, kw_only=True)
class PartitionDisk:
    incomplete: bool = False
    partition: int
    replicas: list[ReplicaDisk]
    size_bytes: int


@dataclass(frozen=True, kw_only=True)
class PartitionStatus:
    eligible: list[int]
    end_offset: int
    high_watermark: int
    isr: list[int]
    lag: dict[str, int]
    leader: int
    leader_epoch: int
    min_isr: int
    partition: int
    problem: str | None = None
    replicas: list[int]
    start_offset: int
    topic: str


@dataclass(frozen=True, kw_only=True)
class Reason:
    code: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Rebalance:
    at: datetime
    cause: str
    epoch: int


@dataclass(frozen=True, kw_only=True)
class RecordLock:
    client_id: str | None = None
    deliveries: Deliveries
    expires_in_ms: int
    held_ms: int
    member: str


@dataclass(frozen=True, kw_only=True)
class ReplicaDisk:
    awaiting_unlink_bytes: int
    node: int
    segments: int
    size_bytes: int


@dataclass(frozen=True, kw_only=True)
class ReplicaExplanation:
    due_below_offset: int
    due_bytes: int
    end_offset: int
    high_watermark: int
    last_stable_offset: int
    leader: bool
    node: int
    partition: int
    segments: list[Segment]
    size_bytes: int
    start_offset: int


@dataclass(frozen=True, kw_only=True)
class Request:
    after_gap: bool = False
    api: str
    at: datetime
    client_id: str
    error: str
    fault: str | None = None
    groups: list[str] = field(default_factory=list)
    host: str
    message: str | None = None
    more_partitions: bool = False
    node: int
    partitions: list[RequestPartition] = field(default_factory=list)
    principal: str | None = None
    took_ms: float
    version: int


@dataclass(frozen=True, kw_only=True)
class RequestPartition:
    error: str | None = None
    last_offset: int | None = None
    offset: int | None = None
    partition: int | None = None
    topic: str


@dataclass(frozen=True, kw_only=True)
class Schema:
    id: int
    metadata: str | None = None
    references: list[SchemaReference] = field(default_factory=list)
    rules: str | None = None
    subject: str
    text: str
    type: str
    version: int


@dataclass(frozen=True, kw_only=True)
class SchemaReference:
    name: str
    subject: str
    version: int


@dataclass(frozen=True, kw_only=True)
class SchemaVerdict:
    compatibility: str
    compatible: bool
    problems: list[str]


@dataclass(frozen=True, kw_only=True)
class Segment:
    active: bool
    age_ms: int
    base_offset: int
    by: datetime | None = None
    causes: list[Cause]
    newest_timestamp: int
    next: str | None = None
    next_offset: int
    reasons: list[str]
    size_bytes: int


@dataclass(frozen=True, kw_only=True)
class SetAsideFolder:
    path: str
    size_bytes: int


@dataclass(frozen=True, kw_only=True)
class Setting:
    from_: str
    key: str
    source: str
    value: str


@dataclass(frozen=True, kw_only=True)
class Status:
    cluster_id: str
    controller: int
    nodes: list[NodeStatus]
    partitions: list[PartitionStatus]
    problems: list[str] = field(default_factory=list)
    skipped: str


@dataclass(frozen=True, kw_only=True)
class Subject:
    compatibility: str
    id: int
    name: str
    type: str
    versions: list[int]


@dataclass(frozen=True, kw_only=True)
class SubjectsBody:
    subjects: list[Subject]


@dataclass(frozen=True, kw_only=True)
class Topic:
    configs: dict[str, str] = field(default_factory=dict)
    name: str
    partitions: int | None = None
    replication_factor: int | None = None


@dataclass(frozen=True, kw_only=True)
class TopicDescription:
    configs: dict[str, str] = field(default_factory=dict)
    name: str
    partitions: int | None = None
    replication_factor: int | None = None
    states: list[PartitionStatus]


@dataclass(frozen=True, kw_only=True)
class TopicDisk:
    awaiting_unlink_bytes: int
    incomplete: bool = False
    max_bytes: int
    partitions: list[PartitionDisk]
    size_bytes: int
    skew: float
    topic: str


@dataclass(frozen=True, kw_only=True)
class TopicPartition:
    partition: int
    topic: str


@dataclass(frozen=True, kw_only=True)
class TopicsBody:
    topics: list[Topic]


@dataclass(frozen=True, kw_only=True)
class Trace:
    requests: list[Request]
    silent_nodes: list[int] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Troubles:
    text: str


@dataclass(frozen=True, kw_only=True)
class Volume:
    free_bytes: int
    path: str
    total_bytes: int


@dataclass(frozen=True, kw_only=True)
class Warning:
    code: str
    group: str | None = None
    message: str
    topic: str


@dataclass(frozen=True, kw_only=True)
class Written:
    base_offset: int
    count: int
    partition: int
    past_retention: int | None = None


@dataclass(frozen=True, kw_only=True)
class WrittenBody:
    written: list[Written]
