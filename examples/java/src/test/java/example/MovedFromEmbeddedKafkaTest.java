package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.github.minikafka.Minikafka;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.kafka.test.utils.KafkaTestUtils;

/** A test that was written for {@code @EmbeddedKafka}. Only the name of that annotation has changed. */
@SpringBootTest(properties = "logging.level.root=warn")
@Minikafka(topics = {"orders", "invoices"}, partitions = 2, brokerProperties = "auto.create.topics.enable=false")
class MovedFromEmbeddedKafkaTest {
  @Autowired EmbeddedKafkaBroker broker;
  @Autowired KafkaTemplate<String, String> template;

  @Test
  void anOrderIsSent() {
    try (var consumer = new KafkaConsumer<Integer, String>(KafkaTestUtils.consumerProps(broker, "test", false))) {
      broker.consumeFromAnEmbeddedTopic(consumer, "orders");

      template.send("orders", "book");

      assertEquals("book", KafkaTestUtils.getSingleRecord(consumer, "orders").value());
    }
  }
}
