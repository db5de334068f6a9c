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
public final class Cluster extends Verbs implements AutoCloseable {
  private final BrokerProcess process;

  private Cluster(BrokerProcess process, String token) {
    super(new Api(process.ready.get("http"), process.ready.getOrDefault("token", token)));
    this.process = process;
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

  // Nodes and faults

  public Node node(int id) {
    return new Node(api, id, false);
  }

  public Reports.Fault addFault(Fault fault) {
    return api.call(Reports.Fault.class, "POST /v1/faults", fault.fields);
  }

  // The whole cluster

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

  /** The broker's warnings, its refusals and each stuck group's reasons, as a failed test's report has them. */
  public String troubles(Duration since) {
    try {
      return api.call(Reports.Troubles.class, "GET /v1/troubles", fields("since", text(since))).text();
    } catch (MinikafkaException failure) {
      return failure.getMessage() + "\n" + process.log();
    }
  }
}
