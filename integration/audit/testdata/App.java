import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RoundRobinPartitioner;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;

/** Takes the orders of driver_test.go with Java's clients, or with Kafka Streams if its argument is "streams". */
public class App {
  static final Duration POLL = Duration.ofMillis(50);

  public static void main(String[] args) throws Exception {
    boolean streams = args[0].equals("streams");
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      var words = List.of(line.split(" "));
      String topic = words.get(1);
      String how = words.get(2);
      var rest = words.subList(3, words.size());
      Collection<String> answer = switch (words.get(0)) {
        case "write", "burst" -> streams ? copy(topic, how, rest) : write(topic, how, words.get(0).equals("burst"), rest);
        case "transact" -> streams ? copy(topic, how, rest) : transact(topic, how, rest);
        default -> {
          int count = Integer.parseInt(rest.get(0));
          if (streams) {
            yield stream(topic, how, count);
          }
          yield how.equals("share") ? share(topic, count) : read(topic, how, count, Long.parseLong(rest.get(1)));
        }
      };
      System.out.println(String.join(" ", answer));
    }
  }

  static Map<String, Object> settings(Map<String, Object> own) {
    var all = new HashMap<>(own);
    all.put("bootstrap.servers", System.getenv("KAFKA_BOOTSTRAP_SERVERS"));
    all.put("retry.backoff.ms", 20);
    all.put("retry.backoff.max.ms", 100);
    all.put("reconnect.backoff.ms", 10);
    all.put("reconnect.backoff.max.ms", 100);
    return all;
  }

  static KafkaProducer<String, String> producer(Map<String, Object> own) {
    return new KafkaProducer<>(settings(own), new StringSerializer(), new StringSerializer());
  }

  static Map<String, Object> producerSettings(String how) {
    var own = new HashMap<String, Object>(switch (how) {
      case "retrying" -> Map.of("enable.idempotence", false);
      case "once" -> Map.of("enable.idempotence", false, "retries", 0);
      case "acks1" -> Map.of("enable.idempotence", false, "acks", "1");
      case "scattering" -> Map.of("partitioner.class", RoundRobinPartitioner.class);
      default -> Map.of();
    });
    own.put("linger.ms", 0);
    own.put("batch.size", 1);
    return own;
  }

  static ProducerRecord<String, String> record(String topic, String pair) {
    String[] parts = pair.split("=");
    return new ProducerRecord<>(topic, parts[0].isEmpty() ? null : parts[0], parts[1]);
  }

  static List<String> write(String topic, String how, boolean burst, List<String> pairs) {
    var acknowledged = new CopyOnWriteArrayList<String>();
    try (var producer = producer(producerSettings(how))) {
      for (String pair : pairs) {
        producer.send(record(topic, pair), (written, error) -> {
          if (error == null) {
            acknowledged.add(pair);
          }
        });
        if (!burst) {
          producer.flush();
        }
      }
    }
    return acknowledged;
  }

  static List<String> transact(String topic, String end, List<String> pairs) {
    var producer = producer(Map.of("transactional.id", topic));
    producer.initTransactions();
    producer.beginTransaction();
    pairs.forEach(pair -> producer.send(record(topic, pair)));
    producer.flush();
    if (end.equals("leave")) {
      return List.of();
    }
    producer.commitTransaction();
    producer.close();
    return pairs;
  }

  static Set<String> read(String topic, String protocol, int count, long seek) {
    var own = settings(Map.of("group.id", topic, "group.protocol", protocol, "auto.offset.reset", "earliest",
        "enable.auto.commit", false, "isolation.level", "read_committed", "max.poll.records", 5, "fetch.max.wait.ms", 50));
    if (protocol.equals("classic")) {
      own.put("heartbeat.interval.ms", 100);
    }
    Set<String> handled = ConcurrentHashMap.newKeySet();
    try (var consumer = new KafkaConsumer<>(own, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(topic), new ConsumerRebalanceListener() {
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}

        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
          if (seek > 0) {
            partitions.forEach(partition -> consumer.seek(partition, seek));
          }
        }
      });
      while (handled.size() < count) {
        consumer.poll(POLL).forEach(record -> handled.add(record.partition() + ":" + record.offset()));
        try {
          consumer.commitSync();
        } catch (RebalanceInProgressException | CommitFailedException again) {
          continue; // The next commit covers them, or the records come again.
        }
      }
    }
    return handled;
  }

  static Set<String> share(String topic, int count) {
    var own = settings(Map.of("group.id", topic, "max.poll.records", 5, "fetch.max.wait.ms", 50));
    Set<String> handled = ConcurrentHashMap.newKeySet();
    try (var consumer = new KafkaShareConsumer<>(own, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(topic));
      while (handled.size() < count) {
        consumer.poll(POLL).forEach(record -> handled.add(record.partition() + ":" + record.offset()));
        consumer.commitSync();
      }
    }
    return handled;
  }

  static KafkaStreams start(String id, StreamsBuilder builder, Map<String, Object> own) throws Exception {
    var all = new Properties();
    all.putAll(Map.of("application.id", id, "state.dir", Files.createTempDirectory("streams").toString(),
        "default.key.serde", Serdes.StringSerde.class, "default.value.serde", Serdes.StringSerde.class,
        "commit.interval.ms", 50, "poll.ms", 20, "consumer.fetch.max.wait.ms", 50));
    all.putAll(settings(own));
    var streams = new KafkaStreams(builder.build(), all);
    streams.start();
    return streams;
  }

  static void await(Callable<Boolean> done) throws Exception {
    while (!done.call()) {
      Thread.sleep(POLL.toMillis());
    }
  }

  /** Streams writes only what it has read, so the test has put the records in another topic. */
  @SuppressWarnings("removal")
  static List<String> copy(String topic, String how, List<String> pairs) throws Exception {
    String source = topic + "-source";
    var own = new HashMap<String, Object>();
    var placing = Produced.<String, String>as("out");
    switch (how) {
      case "retrying", "acks1" -> producerSettings(how).forEach((name, value) -> own.put("producer." + name, value));
      case "scattering" -> placing = placing.withStreamPartitioner(
          (name, key, value, partitions) -> Optional.of(Set.of(Math.floorMod(value.hashCode(), partitions))));
      case "leave" -> own.putAll(Map.of("processing.guarantee", "exactly_once_v2", "commit.interval.ms", 60_000,
          "producer.transaction.timeout.ms", 60_000));
      default -> own.put("processing.guarantee", "exactly_once_v2");
    }
    var builder = new StreamsBuilder();
    builder.<String, String>stream(source).to(topic, placing);
    var streams = start(source, builder, own);
    if (how.equals("leave")) {
      await(() -> streams.metrics().values().stream()
          .anyMatch(m -> m.metricName().name().equals("records-produced-total") && (double) m.metricValue() > 0));
      return List.of();
    }
    try (streams; var admin = Admin.create(settings(Map.of()))) {
      await(() -> admin.listConsumerGroupOffsets(source).partitionsToOffsetAndMetadata().get().values().stream()
          .anyMatch(committed -> committed.offset() == pairs.size()));
    }
    return pairs;
  }

  static List<String> stream(String topic, String protocol, int count) throws Exception {
    Set<String> handled = ConcurrentHashMap.newKeySet();
    var builder = new StreamsBuilder();
    builder.<String, String>stream(topic).process(() -> new ContextualProcessor<String, String, Void, Void>() {
      public void process(Record<String, String> record) {
        context().recordMetadata().ifPresent(at -> handled.add(at.partition() + ":" + at.offset()));
      }
    });
    var own = new HashMap<String, Object>(Map.of("group.protocol", protocol, "isolation.level", "read_committed"));
    if (protocol.equals("classic")) {
      own.put("heartbeat.interval.ms", 100);
    }
    try (var streams = start(topic, builder, own)) {
      await(() -> handled.size() >= count);
    }
    return new ArrayList<>(handled);
  }
}
