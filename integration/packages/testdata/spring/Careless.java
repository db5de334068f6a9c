package example;

import io.github.minikafka.Cluster;
import io.github.minikafka.Minikafka;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** It passes, unless a reply is lost and the audit is on. Its name keeps it out of a plain mvn test. */
@Minikafka(topics = "orders")
class Careless {
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void sends(boolean idempotent, Cluster kafka) throws Exception {
    var settings = Map.<String, Object>of("bootstrap.servers", kafka.bootstrap(), "enable.idempotence", idempotent);
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      producer.send(new ProducerRecord<>("orders", "tea")).get();
    }
  }
}
