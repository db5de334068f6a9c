package io.github.minikafka;

import static io.github.minikafka.Api.fields;
import static io.github.minikafka.Api.text;
import static java.nio.charset.StandardCharsets.UTF_8;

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
public final class Cluster extends Verbs implements AutoCloseable {
  private final BrokerProcess process;
  private volatile boolean closed;

  private Cluster(BrokerProcess process, String token) {
    super(new Api(process.ready.get("http"), process.ready.getOrDefault("token", token)));
    this.process = process;
  }

  /** Starts a throwaway broker on free ports. */
  public static Cluster start() {
    return start(new ClusterOptions());
  }

  /** Starts a throwaway cluster on free ports. */
  public static Cluster start(ClusterOptions options) {
    return launch(options.flags()).closeBeforeRunEnds();
  }

  static Cluster launch(List<String> flags) {
    var token = flags.stream().anyMatch(flag -> flag.startsWith("--user")) ? UUID.randomUUID().toString() : "";
    try {
      var environment = token.isEmpty() ? Map.<String, String>of() : Map.of("MINIKAFKA_HTTP_TOKEN", token);
      return new Cluster(new BrokerProcess(flags, environment), token);
    } catch (IOException | InterruptedException failure) {
      throw new MinikafkaException("the broker could not start", failure);
    }
  }

  /**
   * A broker leaves its last results as it stops, and {@code minikafka run} reads them once the JVM has ended. With no
   * run, the broker stops just after the JVM, so that clients can still reach it from shutdown hooks of their own.
   */
  Cluster closeBeforeRunEnds() {
    if (System.getenv(BrokerProcess.RUN) != null) {
      Runtime.getRuntime().addShutdownHook(new Thread(this::close, "minikafka-close"));
    }
    return this;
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

  /** The settings of {@link #clientSettings(String, String, String)} for a classic consumer. */
  public Map<String, Object> clientSettings() {
    return clientSettings("consumer");
  }

  /** The same for a "consumer", a "producer" or an "admin". */
  public Map<String, Object> clientSettings(String role) {
    return clientSettings(role, null, null);
  }

  /**
   * What a client needs for this cluster: the address, a login, the CA, and timers that are short. The map is the
   * caller's to add to. A null user is the first by name, and a null group protocol is "classic". The others are
   * "consumer", and "share" for a {@code KafkaShareConsumer}.
   */
  public Map<String, Object> clientSettings(String role, String user, String groupProtocol) {
    var options = fields("role", role, "user", user, "groupProtocol", groupProtocol);
    return new LinkedHashMap<>(api.call(Reports.ClientSettings.class, "POST /v1/client-settings", options).properties());
  }

  boolean isRunning() {
    return process.isAlive();
  }

  boolean isClosed() {
    return closed;
  }

  String log() {
    return process.log();
  }

  /** Stops the cluster, and removes its data. */
  @Override
  public void close() {
    closed = true;
    try {
      process.close();
    } catch (IOException | InterruptedException failure) {
      throw new MinikafkaException("the broker did not stop", failure);
    }
  }

  // Topics

  /** Creates a topic from NAME[:PARTITIONS[:RF[:KEY=VALUE...]]]. One that exists can only grow. */
  void ensureTopic(String description) {
    if (!description.matches("[^:]+(:\\d+(:\\d+(:[^:=]+=[^:]*)*)?)?")) {
      throw new IllegalArgumentException("the topic " + description + " is not NAME[:PARTITIONS[:RF[:KEY=VALUE...]]]");
    }
    var parts = description.split(":");
    var partitions = parts.length > 1 ? Integer.valueOf(parts[1]) : null;
    var replicationFactor = parts.length > 2 ? Integer.valueOf(parts[2]) : null;
    var configs = new LinkedHashMap<String, String>();
    Stream.of(parts).skip(3).map(pair -> pair.split("=", 2)).forEach(pair -> configs.put(pair[0], pair[1]));
    var existing = topics().stream().filter(topic -> topic.name().equals(parts[0])).findFirst();
    if (existing.isEmpty()) {
      api.call(Object.class, "POST /v1/topics", fields("name", parts[0], "configs", configs,
          "partitions", partitions, "replicationFactor", replicationFactor));
      return;
    }
    if (partitions != null && partitions > existing.get().partitions()) {
      growTopic(parts[0], partitions);
    }
    if (!configs.isEmpty()) {
      alterTopic(parts[0], configs);
    }
  }

  // Records

  /** Writes one record with no key. */
  public Reports.Written produce(String topic, String value) {
    return produce(topic, null, value);
  }

  /** Writes a Map, a List or a record as JSON, or by the topic's schema if it has one. A byte[] goes as it is. */
  public Reports.Written produce(String topic, String key, Object value) {
    return produce(topic, KafkaRecord.of(value).key(key)).get(0);
  }

  /** Writes one record with acks=all. The key and the value may be null. */
  public Reports.Written produce(String topic, String key, String value) {
    return produce(topic, KafkaRecord.of(value).key(key)).get(0);
  }

  /** Writes any number of records with acks=all. */
  public List<Reports.Written> produce(String topic, KafkaRecord... records) {
    return produceAll(topic, List.of(records));
  }

  public List<Reports.Written> produceAll(String topic, List<KafkaRecord> records) {
    return write(topic, records, fields());
  }

  /** The partitioner is murmur2 as in Java, crc32 as in librdkafka, or fnv1a as in Sarama. */
  public List<Reports.Written> produceAll(String topic, List<KafkaRecord> records, String partitioner) {
    return write(topic, records, fields("partitioner", partitioner));
  }

  /** Takes values as JSON, and encodes them with the subject's latest schema. */
  public List<Reports.Written> produceEncoded(String topic, String subject, KafkaRecord... records) {
    return write(topic, List.of(records), fields("subject", subject));
  }

  /** Takes keys and values as JSON, and encodes them with their subjects' latest schemas. A subject may be null. */
  public List<Reports.Written> produceEncoded(String topic, String keySubject, String subject, KafkaRecord... records) {
    return write(topic, List.of(records), fields("keySubject", keySubject, "subject", subject));
  }

  private List<Reports.Written> write(String topic, List<KafkaRecord> records, Map<String, Object> options) {
    var kinds = records.stream().filter(record -> record.value() != null).map(KafkaRecord::isJson).distinct().toList();
    if (kinds.size() > 1) {
      throw new IllegalArgumentException("some values are objects, and others text or bytes; send each kind by itself");
    }
    options.put("jsonValues", kinds.contains(true));
    var body = BodyPublishers.ofByteArray(Bulk.writeBody(options, records));
    var answer = api.exchange("POST /v1/topics/{topic}/records", Map.of(), body, Bulk.MEDIA_TYPE, topic);
    return Json.read(new String(answer, UTF_8), Reports.WrittenBody.class).written();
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
      var answer = api.exchange("GET /v1/topics/{topic}/records", query, BodyPublishers.noBody(), null, topic);
      var page = Bulk.readPage(answer, records);
      if (page.timedOut() != null) {
        throw new MinikafkaException(page.timedOut(), MinikafkaException.TIMEOUT);
      }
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
  public Reports.SchemaVerdict checkSchema(String subject, String type, String text) {
    return checkSchema(subject, type, text, Map.of());
  }

  public Reports.SchemaVerdict checkSchema(String subject, String type, String text, Map<String, String> references) {
    var body = source(type, text, references);
    return api.call(Reports.SchemaVerdict.class, "POST /v1/subjects/{subject}/check", body, subject);
  }

  private static Map<String, Object> source(String type, String text, Map<String, String> references) {
    var listed = references.keySet().stream().sorted().map(n -> fields("name", n, "subject", references.get(n)));
    return fields("type", type, "text", text, "references", listed.toList());
  }

  // Nodes and faults

  public Node node(int id) {
    return new Node(api, id, false);
  }

  public Reports.Fault addFault(Fault fault) {
    return api.call(Reports.Fault.class, "POST /v1/faults", fault.fields);
  }

  // The whole cluster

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

  /** The broker's warnings, its refusals and each stuck group's reasons, as a failed test's report has them. */
  public String troubles(Duration since) {
    try {
      return api.call(Reports.Troubles.class, "GET /v1/troubles", fields("since", text(since))).text();
    } catch (MinikafkaException failure) {
      return failure.getMessage() + "\n" + process.log();
    }
  }
}
