package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;

@SpringBootTest(properties = {"spring.kafka.consumer.auto-offset-reset=earliest", "logging.level.root=warn"})
@io.github.minikafka.Minikafka(partitions = 1, topics = "orders")
class RoundTripTest {
  @SpringBootConfiguration
  @EnableAutoConfiguration
  static class Shop {
    final CompletableFuture<String> order = new CompletableFuture<>();

    @KafkaListener(topics = "orders", groupId = "shop")
    void onOrder(String value) {
      order.complete(value);
    }
  }

  @Autowired Shop shop;
  @Autowired KafkaTemplate<String, String> kafka;

  @Test
  void anOrderReachesTheListener() throws Exception {
    kafka.send("orders", "book");
    assertEquals("book", shop.order.get(60, TimeUnit.SECONDS));
  }
}
