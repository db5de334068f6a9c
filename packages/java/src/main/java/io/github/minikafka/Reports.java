// Code generated from openapi.json by "go test ./packages -update". DO NOT EDIT.
package io.github.minikafka;

import java.time.Instant;
import java.util.List;
import java.util.Map;

/** What the verbs and reports return. Later versions add components, so read these and do not construct them. */
public final class Reports {
  private Reports() {}

  public record Audit(
      List<String> blindSpots,
      List<Finding> findings,
      List<Finding> notes,
      List<Finding> waived) {}

  public record Cause(
      String detail,
      String reason,
      Setting setting,
      String sooner) {}

  public record Chaos(
      List<ChaosFault> faults,
      String intensity,
      List<String> kinds,
      boolean running,
      Long seed,
      long total) {}

  public record ChaosFault(
      String api,
      String clientId,
      String kind,
      int node,
      long request,
      String text) {}

  public record Client(
      String clientId,
      long connections,
      List<String> groups,
      String host,
      ClientError lastError,
      Instant lastSeenAt,
      String principal,
      List<Reason> problems,
      List<String> reads,
      String software,
      String version,
      List<String> writes) {}

  public record ClientError(
      String api,
      Instant at,
      String error,
      String group,
      String message,
      String topic) {}

  public record ClientList(
      List<Client> clients,
      List<Integer> silentNodes) {}

  public record ConfigReport(
      List<NodeConfig> nodes,
      List<Integer> silentNodes,
      String topic,
      List<Warning> warnings) {}

  public record ConfigValue(
      String key,
      boolean noEffect,
      List<Setting> overrides,
      boolean secret,
      Setting setting,
      String value) {}

  public record DeletedVersions(
      List<Integer> versions) {}

  public record Deliveries(
      int count,
      long firstOffset,
      long lastOffset) {}

  public record Departure(
      Instant at,
      String clientId,
      Instant joinedAt,
      String member,
      String why) {}

  public record DiskReport(
      List<NodeDisk> nodes,
      List<Integer> silentNodes,
      long sizeBytes,
      List<TopicDisk> topics,
      List<Warning> warnings) {}

  public record Effect(
      long freedBytes,
      List<Loss> losses,
      Map<String, String> with) {}

  public record Event(
      String action,
      long baseOffset,
      long nextOffset,
      int node,
      int partition,
      String reason,
      Long segments,
      long sizeBytes,
      String topic) {}

  public record EventsBody(
      List<Event> events) {}

  public record Explanation(
      Effect effect,
      List<ReplicaExplanation> replicas,
      List<Integer> silentNodes,
      String topic,
      List<Warning> warnings) {}

  public record Fault(
      String api,
      String clientId,
      Long count,
      String delay,
      String drop,
      String error,
      String group,
      Long hits,
      Long id,
      Integer node,
      Integer partition,
      String topic) {}

  public record FaultsBody(
      List<Fault> faults) {}

  public record Finding(
      String clientId,
      String code,
      long count,
      String text) {}

  public record Group(
      String assignor,
      boolean caughtUp,
      int coordinator,
      List<Departure> departures,
      int epoch,
      String id,
      Long lag,
      String lagReason,
      List<GroupMember> members,
      List<GroupPartition> partitions,
      String problem,
      String protocolType,
      List<Rebalance> rebalances,
      String state,
      String type) {}

  public record GroupExplanation(
      String group,
      List<Reason> reasons,
      List<Integer> silentNodes) {}

  public record GroupList(
      List<Group> groups,
      List<Integer> silentNodes) {}

  public record GroupMember(
      List<TopicPartition> assigned,
      Instant assignedAt,
      String awaitedTo,
      Instant awaitedUntil,
      String clientId,
      String host,
      String id,
      String instanceId,
      Instant joinedAt,
      String pattern,
      long sinceHeartbeatMs,
      List<String> topics) {}

  public record GroupPartition(
      String clientId,
      Long committed,
      Instant committedAt,
      List<Deliveries> exhausted,
      Long highWatermark,
      Long lag,
      String lagReason,
      List<RecordLock> locks,
      String member,
      int partition,
      Long startOffset,
      String topic) {}

  public record Loss(
      long fromOffset,
      String group,
      int partition,
      long unread) {}

  public record NodeConfig(
      int node,
      List<ConfigValue> values) {}

  public record NodeDisk(
      List<Volume> folders,
      String fullPolicy,
      long maxBytes,
      int node,
      List<SetAsideFolder> setAside,
      long sizeBytes,
      long usedBytes) {}

  public record NodeStatus(
      String address,
      String broker,
      boolean fenced,
      int id,
      String voter) {}

  public record PartitionDisk(
      boolean incomplete,
      int partition,
      List<ReplicaDisk> replicas,
      long sizeBytes) {}

  public record PartitionStatus(
      List<Integer> eligible,
      long endOffset,
      long highWatermark,
      List<Integer> isr,
      Map<String, Long> lag,
      int leader,
      int leaderEpoch,
      long minIsr,
      int partition,
      String problem,
      List<Integer> replicas,
      long startOffset,
      String topic) {}

  public record Reason(
      String code,
      String text) {}

  public record Rebalance(
      Instant at,
      String cause,
      int epoch) {}

  public record RecordLock(
      String clientId,
      Deliveries deliveries,
      long expiresInMs,
      long heldMs,
      String member) {}

  public record ReplicaDisk(
      long awaitingUnlinkBytes,
      int node,
      long segments,
      long sizeBytes) {}

  public record ReplicaExplanation(
      long dueBelowOffset,
      long dueBytes,
      long endOffset,
      long highWatermark,
      long lastStableOffset,
      boolean leader,
      int node,
      int partition,
      List<Segment> segments,
      long sizeBytes,
      long startOffset) {}

  public record Request(
      boolean afterGap,
      String api,
      Instant at,
      String clientId,
      String error,
      String fault,
      List<String> groups,
      String host,
      String message,
      boolean morePartitions,
      int node,
      List<RequestPartition> partitions,
      String principal,
      double tookMs,
      int version) {}

  public record RequestPartition(
      String error,
      Long lastOffset,
      Long offset,
      Integer partition,
      String topic) {}

  public record Schema(
      int id,
      String metadata,
      List<SchemaReference> references,
      String rules,
      String subject,
      String text,
      String type,
      int version) {}

  public record SchemaReference(
      String name,
      String subject,
      int version) {}

  public record SchemaVerdict(
      String compatibility,
      boolean compatible,
      List<String> problems) {}

  public record Segment(
      boolean active,
      long ageMs,
      long baseOffset,
      Instant by,
      List<Cause> causes,
      long newestTimestamp,
      String next,
      long nextOffset,
      List<String> reasons,
      long sizeBytes) {}

  public record SetAsideFolder(
      String path,
      long sizeBytes) {}

  public record Setting(
      String from,
      String key,
      String source,
      String value) {}

  public record Status(
      String clusterId,
      int controller,
      List<NodeStatus> nodes,
      List<PartitionStatus> partitions,
      List<String> problems,
      String skipped) {}

  public record Subject(
      String compatibility,
      int id,
      String name,
      String type,
      List<Integer> versions) {}

  public record SubjectsBody(
      List<Subject> subjects) {}

  public record Topic(
      Map<String, String> configs,
      String name,
      Integer partitions,
      Integer replicationFactor) {}

  public record TopicDescription(
      Map<String, String> configs,
      String name,
      Integer partitions,
      Integer replicationFactor,
      List<PartitionStatus> states) {}

  public record TopicDisk(
      long awaitingUnlinkBytes,
      boolean incomplete,
      long maxBytes,
      List<PartitionDisk> partitions,
      long sizeBytes,
      double skew,
      String topic) {}

  public record TopicPartition(
      int partition,
      String topic) {}

  public record TopicsBody(
      List<Topic> topics) {}

  public record Trace(
      List<Request> requests,
      List<Integer> silentNodes) {}

  public record Troubles(
      String text) {}

  public record Volume(
      long freeBytes,
      String path,
      long totalBytes) {}

  public record Warning(
      String code,
      String group,
      String message,
      String topic) {}

  public record Written(
      long baseOffset,
      long count,
      int partition,
      Long pastRetention) {}

  public record WrittenBody(
      List<Written> written) {}
}
