import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Writes records, reads them in a group, and commits transactions. Its argument is "correct" or "duplicate-write". */
public class App {
  static final int RECORDS = 40;

  static Map<String, Object> settings(Map<String, Object> own) {
    var all = new HashMap<>(own);
    all.put("bootstrap.servers", System.getenv("KAFKA_BOOTSTRAP_SERVERS"));
    all.put("retry.backoff.ms", 20);
    return all;
  }

  static KafkaProducer<String, String> producer(Map<String, Object> own) {
    return new KafkaProducer<>(settings(own), new StringSerializer(), new StringSerializer());
  }

  public static void main(String[] args) throws Exception {
    boolean correct = args[0].equals("correct");
    try (var producer = producer(Map.of("enable.idempotence", correct))) {
      for (int i = 0; i < RECORDS; i++) {
        var sent = producer.send(new ProducerRecord<>("in", "k" + i % 8, "" + i));
        if (i % 2 == 1) {
          sent.get();
        }
      }
    }
    if (correct) {
      read();
      transact();
    }
  }

  static void read() {
    var own = settings(Map.of("group.id", "readers", "auto.offset.reset", "earliest", "enable.auto.commit", false,
        "max.poll.records", 5, "heartbeat.interval.ms", 100, "fetch.max.wait.ms", 50));
    try (var consumer = new KafkaConsumer<>(own, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of("in"));
      var seen = new HashSet<String>();
      while (seen.size() < RECORDS) {
        consumer.poll(Duration.ofMillis(100)).forEach(record -> seen.add(record.value()));
        try {
          consumer.commitSync();
        } catch (RebalanceInProgressException | CommitFailedException again) {
          continue; // The next commit covers them, or the records come again.
        }
      }
    }
  }

  static void transact() {
    try (var producer = producer(Map.of("transactional.id", "java"))) {
      producer.initTransactions();
      for (int i = 0; i < 3; i++) {
        producer.beginTransaction();
        producer.send(new ProducerRecord<>("out", "equal"));
        producer.send(new ProducerRecord<>("out", "equal"));
        producer.commitTransaction();
      }
    }
  }
}
