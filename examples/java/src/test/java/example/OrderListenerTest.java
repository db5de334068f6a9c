package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;

/** Run with {@code minikafka run --topic orders -- mvn test}. The tests share one Spring context. */
@SpringBootTest(properties = {
    "spring.kafka.bootstrap-servers=${KAFKA_BOOTSTRAP_SERVERS}",
    "spring.kafka.consumer.auto-offset-reset=earliest",
    "logging.level.root=warn",
})
class OrderListenerTest {
  @SpringBootConfiguration
  @EnableAutoConfiguration
  static class Shop {
    private final BlockingQueue<String> orders = new LinkedBlockingQueue<>();

    @KafkaListener(topics = "orders", groupId = "shop")
    void onOrder(ConsumerRecord<String, String> order) {
      orders.add(order.value());
    }

    List<String> take(int count) throws InterruptedException {
      var taken = new ArrayList<String>();
      while (taken.size() < count) {
        taken.add(orders.poll(30, TimeUnit.SECONDS));
      }
      return taken;
    }
  }

  @Autowired Shop shop;
  @Autowired KafkaTemplate<String, String> kafka;

  /** A whole reset would rewind the offsets under the cached context's listener. This one does not. */
  @BeforeEach
  void emptyTopics() throws Exception {
    Minikafka.call("DELETE", "/v1/faults", "");
    Minikafka.call("POST", "/v1/reset", "{\"keepTopics\": true}");
  }

  @Test
  void anIdempotentProducerWritesOnceThoughTheAcknowledgementIsLost() throws Exception {
    Minikafka.call("POST", "/v1/faults", """
        {"api": "Produce", "topic": "orders", "drop": "response", "count": 1}""");

    kafka.send("orders", "book").get();
    kafka.send("orders", "lamp").get();

    assertEquals(List.of("book", "lamp"), shop.take(2));
  }

  @Test
  void theListenerCarriesOnAfterTheBrokerCrashes() throws Exception {
    Minikafka.call("POST", "/v1/nodes/1/kill", "");
    Minikafka.call("POST", "/v1/nodes/1/start", "");

    kafka.send("orders", "chair").get();

    assertEquals(List.of("chair"), shop.take(1));
  }
}
