package io.github.minikafka;

import static io.github.minikafka.Api.fields;
import static io.github.minikafka.Api.text;

import java.io.IOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * A running cluster. Each verb returns once clients can see its effect, and throws a {@link MinikafkaException} if the
 * broker refuses. Get one from {@link Minikafka}, or from {@link #start}.
 */
public final class Cluster implements AutoCloseable {
  private final BrokerProcess process;
  private final Api api;

  private Cluster(BrokerProcess process, String token) {
    this.process = process;
    this.api = new Api(process.ready.get("http"), process.ready.getOrDefault("token", token));
  }

  /** Starts a throwaway cluster on free ports, with flags of {@code minikafka serve} such as "--brokers=3". */
  public static Cluster start(String... flags) {
    var token = Stream.of(flags).anyMatch(flag -> flag.startsWith("--user")) ? UUID.randomUUID().toString() : "";
    try {
      var environment = token.isEmpty() ? Map.<String, String>of() : Map.of("MINIKAFKA_HTTP_TOKEN", token);
      return new Cluster(new BrokerProcess(List.of(flags), environment), token);
    } catch (IOException | InterruptedException failure) {
      throw new MinikafkaException("the broker could not start", failure);
    }
  }

  /** For a client's bootstrap.servers. */
  public String bootstrap() {
    return process.ready.get("bootstrap");
  }

  /** The HTTP API and the page. */
  public String httpUrl() {
    return api.url();
  }

  /** For a serializer's schema.registry.url. */
  public String registryUrl() {
    return process.ready.getOrDefault("registry", "");
  }

  /** What the HTTP API asks for, if there are users. */
  public String token() {
    return api.token();
  }

  /** With TLS, the certificate that clients must trust. */
  public Optional<Path> caFile() {
    return Optional.ofNullable(process.ready.get("ca")).map(Path::of);
  }

  boolean isRunning() {
    return process.isAlive();
  }

  /** Stops the cluster, and removes its data. */
  @Override
  public void close() {
    try {
      process.close();
    } catch (IOException | InterruptedException failure) {
      throw new MinikafkaException("the broker did not stop", failure);
    }
  }

  // Topics

  public Reports.Topic createTopic(String name, int partitions) {
    return createTopic(name, partitions, 0, Map.of());
  }

  /** A count of 0 stands for the broker's default. */
  public Reports.Topic createTopic(String name, int partitions, int replicationFactor, Map<String, String> configs) {
    return api.call(Reports.Topic.class, "POST /v1/topics",
        fields("name", name, "partitions", partitions, "replicationFactor", replicationFactor, "configs", configs));
  }

  public List<Reports.Topic> topics() {
    return api.call(Reports.TopicsBody.class, "GET /v1/topics", fields()).topics();
  }

  public Reports.TopicDescription describeTopic(String topic) {
    return api.call(Reports.TopicDescription.class, "GET /v1/topics/{topic}", fields(), topic);
  }

  /** Sets some of a topic's settings, and returns others to their defaults. */
  public Reports.Topic alterTopic(String topic, Map<String, String> set, String... unset) {
    return api.call(Reports.Topic.class, "PATCH /v1/topics/{topic}", fields("set", set, "unset", List.of(unset)), topic);
  }

  public Reports.Topic growTopic(String topic, int partitions) {
    return api.call(Reports.Topic.class, "PATCH /v1/topics/{topic}", fields("partitions", partitions), topic);
  }

  public void deleteTopic(String topic) {
    api.call(Object.class, "DELETE /v1/topics/{topic}", fields(), topic);
  }

  // Records

  /** Writes one record with acks=all. The key and the value may be null. */
  public Reports.Written produce(String topic, String key, String value) {
    return produce(topic, KafkaRecord.of(value).key(key)).get(0);
  }

  /** Writes up to about 10 MiB with acks=all. */
  public List<Reports.Written> produce(String topic, KafkaRecord... records) {
    return produceAll(topic, List.of(records), "murmur2");
  }

  /** The partitioner is murmur2 as in Java, crc32 as in librdkafka, or fnv1a as in Sarama. */
  public List<Reports.Written> produceAll(String topic, List<KafkaRecord> records, String partitioner) {
    return write(topic, records, fields("partitioner", partitioner));
  }

  /** Takes keys and values as JSON, and encodes them with their subjects' latest schemas. A subject may be null. */
  public List<Reports.Written> produceEncoded(String topic, String keySubject, String subject, KafkaRecord... records) {
    return write(topic, List.of(records), fields("keySubject", keySubject, "subject", subject));
  }

  private List<Reports.Written> write(String topic, List<KafkaRecord> records, Map<String, Object> body) {
    body.put("records", records.stream().map(KafkaRecord::toJson).toList());
    return api.call(Reports.WrittenBody.class, "POST /v1/topics/{topic}/records", body, topic).written();
  }

  /** Reads all that a topic holds now. */
  public List<KafkaRecord> consume(String topic) {
    return consume(topic, Selection.all());
  }

  public List<KafkaRecord> consume(String topic, Selection selection) {
    var query = new LinkedHashMap<>(selection.fields);
    var count = (Integer) query.get("max");
    var records = new ArrayList<KafkaRecord>();
    for (var cursor = ""; cursor != null && (count == null || records.size() < count); ) {
      query.putAll(fields("cursor", cursor, "max", count == null ? null : count - records.size()));
      var page = api.call(KafkaRecord.Page.class, "GET /v1/topics/{topic}/records", query, topic);
      if (page.timedOut() != null) {
        throw new MinikafkaException(page.timedOut(), MinikafkaException.TIMEOUT);
      }
      page.records().forEach(json -> records.add(KafkaRecord.from(json)));
      cursor = page.next();
    }
    return records;
  }

  // Schemas. A type is AVRO, PROTOBUF or JSON. References map the name that a text uses to the subject that has it.

  public Reports.Schema registerSchema(String subject, String type, String text) {
    return registerSchema(subject, type, text, Map.of());
  }

  public Reports.Schema registerSchema(String subject, String type, String text, Map<String, String> references) {
    return api.call(Reports.Schema.class, "POST /v1/subjects/{subject}", source(type, text, references), subject);
  }

  /** Says what a schema would break, and changes nothing. */
  public Reports.SchemaVerdict checkSchema(String subject, String type, String text, Map<String, String> references) {
    var body = source(type, text, references);
    return api.call(Reports.SchemaVerdict.class, "POST /v1/subjects/{subject}/check", body, subject);
  }

  private static Map<String, Object> source(String type, String text, Map<String, String> references) {
    var listed = references.keySet().stream().sorted().map(n -> fields("name", n, "subject", references.get(n)));
    return fields("type", type, "text", text, "references", listed.toList());
  }

  public List<Reports.Subject> subjects() {
    return api.call(Reports.SubjectsBody.class, "GET /v1/subjects", fields()).subjects();
  }

  /** Version 0 is the latest. */
  public Reports.Schema schema(String subject, int version) {
    return api.call(Reports.Schema.class, "GET /v1/subjects/{subject}", fields("version", version), subject);
  }

  /** Deletes one version, or all for 0, and returns their numbers. */
  public List<Integer> deleteSchema(String subject, int version, boolean permanent) {
    var query = fields("version", version, "permanent", permanent);
    return api.call(Reports.DeletedVersions.class, "DELETE /v1/subjects/{subject}", query, subject).versions();
  }

  // Waiting. At the timeout, the exception says why.

  /** Waits until a group has committed every record that it could read. */
  public void waitCaughtUp(String group, Duration timeout) {
    api.call(Object.class, "POST /v1/wait", fields("group", group, "caughtUp", true, "timeout", text(timeout)));
  }

  /** Waits until a group is stable with this many members, and has its partitions. */
  public void waitMembers(String group, int members, Duration timeout) {
    api.call(Object.class, "POST /v1/wait", fields("group", group, "members", members, "timeout", text(timeout)));
  }

  /** Waits until a topic holds this many committed records. */
  public void waitRecords(String topic, int records, Duration timeout) {
    api.call(Object.class, "POST /v1/wait", fields("topic", topic, "records", records, "timeout", text(timeout)));
  }

  // Groups

  public List<Reports.Group> groups() {
    return api.call(Reports.GroupList.class, "GET /v1/groups", fields()).groups();
  }

  public Reports.Group describeGroup(String group) {
    return api.call(Reports.Group.class, "GET /v1/groups/{group}", fields(), group);
  }

  /** Says why a group gets no records. */
  public Reports.GroupExplanation explainGroup(String group) {
    return api.call(Reports.GroupExplanation.class, "GET /v1/groups/{group}/explain", fields(), group);
  }

  /** Moves a group's offsets to earliest, latest, an offset, a time, or a time ago such as -1h. */
  public Reports.Group resetGroup(String group, String to, String... topics) {
    var body = fields("to", to, "topics", List.of(topics));
    return api.call(Reports.Group.class, "POST /v1/groups/{group}/reset", body, group);
  }

  /** Removes a member, or all for null, as if its session had expired. */
  public Reports.Group evict(String group, String member) {
    return api.call(Reports.Group.class, "POST /v1/groups/{group}/evict", fields("member", member), group);
  }

  public Reports.Group rebalance(String group) {
    return api.call(Reports.Group.class, "POST /v1/groups/{group}/rebalance", fields(), group);
  }

  public void deleteGroup(String group) {
    api.call(Object.class, "DELETE /v1/groups/{group}", fields(), group);
  }

  // Time, nodes and faults

  /** Makes everything older, and returns what retention and compaction then did. */
  public List<Reports.Event> advance(Duration by) {
    return api.call(Reports.EventsBody.class, "POST /v1/advance", fields("duration", text(by))).events();
  }

  public List<Reports.Event> roll(String topic) {
    return api.call(Reports.EventsBody.class, "POST /v1/topics/{topic}/roll", fields(), topic).events();
  }

  public List<Reports.Event> compact(String topic) {
    return api.call(Reports.EventsBody.class, "POST /v1/topics/{topic}/compact", fields(), topic).events();
  }

  public Node node(int id) {
    return new Node(api, id, false);
  }

  public Reports.Fault addFault(Fault fault) {
    return api.call(Reports.Fault.class, "POST /v1/faults", fault.fields);
  }

  public List<Reports.Fault> faults() {
    return api.call(Reports.FaultsBody.class, "GET /v1/faults", fields()).faults();
  }

  public void clearFaults() {
    api.call(Object.class, "DELETE /v1/faults", fields());
  }

  /** Shakes clients with what a real cluster does to them, until stopChaos. */
  public Reports.Chaos startChaos(long seed) {
    return startChaos(seed, "medium");
  }

  /** The intensity is low, medium or high. No kinds means all. */
  public Reports.Chaos startChaos(long seed, String intensity, String... kinds) {
    var options = fields("seed", seed, "intensity", intensity, "kinds", List.of(kinds));
    return api.call(Reports.Chaos.class, "POST /v1/chaos", options);
  }

  public Reports.Chaos stopChaos() {
    return api.call(Reports.Chaos.class, "DELETE /v1/chaos", fields());
  }

  public Reports.Chaos chaos() {
    return api.call(Reports.Chaos.class, "GET /v1/chaos", fields());
  }

  /** What the application got wrong, with the flag --audit. If it has ended, what it has left open counts. */
  public Reports.Audit audit(boolean ended, String... waive) {
    return api.call(Reports.Audit.class, "GET /v1/audit", fields("final", ended, "waive", List.of(waive)));
  }

  public void clearAudit() {
    api.call(Object.class, "DELETE /v1/audit", fields());
  }

  // The whole cluster

  /** Returns the cluster to how it started, but for the topics that match a pattern such as "_*". */
  public void reset(String... except) {
    reset(false, false, List.of(except));
  }

  /** Clears the schema registry too, which {@link #reset} keeps since clients remember its ids. */
  public void resetWithSchemas() {
    api.call(Object.class, "POST /v1/reset", fields("schemas", true));
  }

  /** Deletes only records. Offsets go on counting, so clients that stay connected carry on. */
  public void emptyTopics(String... except) {
    reset(true, false, List.of(except));
  }

  void reset(boolean keepTopics, boolean mend, List<String> except) {
    api.call(Object.class, "POST /v1/reset", fields("keepTopics", keepTopics, "mend", mend, "except", except));
  }

  public void saveSnapshot(Path file) {
    try (var archive = api.open("GET /v1/snapshot", fields(), BodyPublishers.noBody())) {
      Files.copy(archive, file, StandardCopyOption.REPLACE_EXISTING);
    } catch (IOException | InterruptedException failure) {
      throw new MinikafkaException("cannot save " + file, failure);
    }
  }

  public void loadSnapshot(Path file) {
    try {
      api.open("PUT /v1/snapshot", fields(), BodyPublishers.ofFile(file)).close();
    } catch (IOException | InterruptedException failure) {
      throw new MinikafkaException("cannot load " + file, failure);
    }
  }

  // Reports

  public Reports.Status status() {
    return api.call(Reports.Status.class, "GET /v1/status", fields());
  }

  public Reports.DiskReport disk() {
    return api.call(Reports.DiskReport.class, "GET /v1/disk", fields());
  }

  /** Each of the brokers' settings, with its source. */
  public Reports.ConfigReport config() {
    return api.call(Reports.ConfigReport.class, "GET /v1/config", fields());
  }

  public Reports.ConfigReport config(String topic) {
    return api.call(Reports.ConfigReport.class, "GET /v1/topics/{topic}/config", fields(), topic);
  }

  /** Says why each segment is still there, or would be with other settings, each as KEY=VALUE. */
  public Reports.Explanation explain(String topic, String... with) {
    return api.call(Reports.Explanation.class, "GET /v1/topics/{topic}/explain", fields("with", List.of(with)), topic);
  }

  public List<Reports.Client> clients() {
    return api.call(Reports.ClientList.class, "GET /v1/clients", fields()).clients();
  }

  /** The latest refusals, and with the flag --trace the other requests too. */
  public List<Reports.Request> trace() {
    return api.call(Reports.Trace.class, "GET /v1/trace", fields()).requests();
  }

  /** The broker's warnings, its refusals and each stuck group's reasons, as a failed test's report has them. */
  public String troubles(Duration since) {
    try {
      return api.call(Reports.Troubles.class, "GET /v1/troubles", fields("since", text(since))).text();
    } catch (MinikafkaException failure) {
      return failure.getMessage() + "\n" + process.log();
    }
  }
}
