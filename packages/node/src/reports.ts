// Code generated from openapi.json by "go test ./packages -update". DO NOT EDIT.

export interface Audit {
  blindSpots: string[];
  findings: Finding[];
  notes: Finding[];
  waived: Finding[];
}

export interface Cause {
  detail: string;
  reason: string;
  setting?: Setting;
  sooner?: string;
}

export interface Chaos {
  faults: ChaosFault[];
  intensity: string;
  kinds: string[];
  running: boolean;
  seed?: number;
  total: number;
}

export interface ChaosFault {
  api: string;
  clientId: string;
  kind: string;
  node: number;
  request: number;
  text: string;
}

export interface Client {
  clientId: string;
  connections: number;
  groups: string[];
  host: string;
  lastError?: ClientError;
  lastSeenAt: string;
  principal: string;
  problems: Reason[];
  reads: string[];
  software: string;
  version: string;
  writes: string[];
}

export interface ClientError {
  api: string;
  at: string;
  error: string;
  group?: string;
  message?: string;
  topic?: string;
}

export interface ClientList {
  clients: Client[];
  silentNodes?: number[];
}

export interface ConfigReport {
  nodes: NodeConfig[];
  silentNodes?: number[];
  topic?: string;
  warnings: Warning[];
}

export interface ConfigValue {
  key: string;
  noEffect?: boolean;
  overrides: Setting[];
  secret?: boolean;
  setting: Setting;
  value: string;
}

export interface DeletedVersions {
  versions: number[];
}

export interface Deliveries {
  count: number;
  firstOffset: number;
  lastOffset: number;
}

export interface Departure {
  at: string;
  clientId: string;
  joinedAt: string;
  member: string;
  why: string;
}

export interface DiskReport {
  nodes: NodeDisk[];
  silentNodes?: number[];
  sizeBytes: number;
  topics: TopicDisk[];
  warnings: Warning[];
}

export interface Effect {
  freedBytes: number;
  losses: Loss[];
  with: Record<string, string>;
}

export interface Event {
  action: string;
  baseOffset: number;
  nextOffset: number;
  node: number;
  partition: number;
  reason: string;
  segments?: number;
  sizeBytes: number;
  topic: string;
}

export interface EventsBody {
  events: Event[];
}

export interface Explanation {
  effect?: Effect;
  replicas: ReplicaExplanation[];
  silentNodes?: number[];
  topic: string;
  warnings: Warning[];
}

export interface Fault {
  api: string;
  clientId?: string;
  count?: number;
  delay?: string;
  drop?: string;
  error?: string;
  group?: string;
  hits?: number;
  id?: number;
  node?: number;
  partition?: number;
  topic?: string;
}

export interface FaultsBody {
  faults: Fault[];
}

export interface Finding {
  clientId: string;
  code: string;
  count: number;
  text: string;
}

export interface Group {
  assignor: string;
  caughtUp: boolean;
  coordinator: number;
  departures: Departure[];
  epoch: number;
  id: string;
  lag: number | null;
  lagReason?: string;
  members: GroupMember[];
  partitions: GroupPartition[];
  problem?: string;
  protocolType: string;
  rebalances: Rebalance[];
  state: string;
  type: string;
}

export interface GroupExplanation {
  group: string;
  reasons: Reason[];
  silentNodes?: number[];
}

export interface GroupList {
  groups: Group[];
  silentNodes?: number[];
}

export interface GroupMember {
  assigned: TopicPartition[];
  assignedAt: string;
  awaitedTo?: string;
  awaitedUntil?: string;
  clientId: string;
  host: string;
  id: string;
  instanceId?: string;
  joinedAt: string;
  pattern?: string;
  sinceHeartbeatMs: number;
  topics: string[];
}

export interface GroupPartition {
  clientId?: string;
  committed: number | null;
  committedAt?: string;
  exhausted?: Deliveries[];
  highWatermark: number | null;
  lag: number | null;
  lagReason?: string;
  locks?: RecordLock[];
  member?: string;
  partition: number;
  startOffset: number | null;
  topic: string;
}

export interface Loss {
  fromOffset: number;
  group: string;
  partition: number;
  unread: number;
}

export interface NodeConfig {
  node: number;
  values: ConfigValue[];
}

export interface NodeDisk {
  folders: Volume[];
  fullPolicy: string;
  maxBytes: number;
  node: number;
  setAside?: SetAsideFolder[];
  sizeBytes: number;
  usedBytes: number;
}

export interface NodeStatus {
  address?: string;
  broker?: string;
  fenced: boolean;
  id: number;
  voter?: string;
}

export interface PartitionDisk {
  incomplete?: boolean;
  partition: number;
  replicas: ReplicaDisk[];
  sizeBytes: number;
}

export interface PartitionStatus {
  eligible: number[];
  endOffset: number;
  highWatermark: number;
  isr: number[];
  lag: Record<string, number>;
  leader: number;
  leaderEpoch: number;
  minIsr: number;
  partition: number;
  problem?: string;
  replicas: number[];
  startOffset: number;
  topic: string;
}

export interface Reason {
  code: string;
  text: string;
}

export interface Rebalance {
  at: string;
  cause: string;
  epoch: number;
}

export interface RecordLock {
  clientId?: string;
  deliveries: Deliveries;
  expiresInMs: number;
  heldMs: number;
  member: string;
}

export interface ReplicaDisk {
  awaitingUnlinkBytes: number;
  node: number;
  segments: number;
  sizeBytes: number;
}

export interface ReplicaExplanation {
  dueBelowOffset: number;
  dueBytes: number;
  endOffset: number;
  highWatermark: number;
  lastStableOffset: number;
  leader: boolean;
  node: number;
  partition: number;
  segments: Segment[];
  sizeBytes: number;
  startOffset: number;
}

export interface Request {
  afterGap?: boolean;
  api: string;
  at: string;
  clientId: string;
  error: string;
  fault?: string;
  groups?: string[];
  host: string;
  message?: string;
  morePartitions?: boolean;
  node: number;
  partitions?: RequestPartition[];
  principal?: string;
  tookMs: number;
  version: number;
}

export interface RequestPartition {
  error?: string;
  lastOffset?: number;
  offset?: number;
  partition?: number;
  topic: string;
}

export interface Schema {
  id: number;
  metadata?: string;
  references?: SchemaReference[];
  rules?: string;
  subject: string;
  text: string;
  type: string;
  version: number;
}

export interface SchemaReference {
  name: string;
  subject: string;
  version: number;
}

export interface SchemaVerdict {
  compatibility: string;
  compatible: boolean;
  problems: string[];
}

export interface Segment {
  active: boolean;
  ageMs: number;
  baseOffset: number;
  by?: string;
  causes: Cause[];
  newestTimestamp: number;
  next?: string;
  nextOffset: number;
  reasons: string[];
  sizeBytes: number;
}

export interface SetAsideFolder {
  path: string;
  sizeBytes: number;
}

export interface Setting {
  from: string;
  key: string;
  source: string;
  value: string;
}

export interface Status {
  clusterId: string;
  controller: number;
  nodes: NodeStatus[];
  partitions: PartitionStatus[];
  problems?: string[];
  skipped: string;
}

export interface Subject {
  compatibility: string;
  id: number;
  name: string;
  type: string;
  versions: number[];
}

export interface SubjectsBody {
  subjects: Subject[];
}

export interface Topic {
  configs?: Record<string, string>;
  name: string;
  partitions?: number;
  replicationFactor?: number;
}

export interface TopicDescription {
  configs?: Record<string, string>;
  name: string;
  partitions?: number;
  replicationFactor?: number;
  states: PartitionStatus[];
}

export interface TopicDisk {
  awaitingUnlinkBytes: number;
  incomplete?: boolean;
  maxBytes: number;
  partitions: PartitionDisk[];
  sizeBytes: number;
  skew: number;
  topic: string;
}

export interface TopicPartition {
  partition: number;
  topic: string;
}

export interface TopicsBody {
  topics: Topic[];
}

export interface Trace {
  requests: Request[];
  silentNodes?: number[];
}

export interface Troubles {
  text: string;
}

export interface Volume {
  freeBytes: number;
  path: string;
  totalBytes: number;
}

export interface Warning {
  code: string;
  group?: string;
  message: string;
  topic: string;
}

export interface Written {
  baseOffset: number;
  count: number;
  partition: number;
  pastRetention?: number;
}

export interface WrittenBody {
  written: Written[];
}
