package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.github.minikafka.Cluster;
import io.github.minikafka.Minikafka;
import org.junit.jupiter.api.Test;

@Minikafka(topics = "orders")
class OrdersTest {
  record Order(String item, int count) {}

  @Test
  void anOrderIsSentAsJson(Cluster kafka) {
    kafka.produce("orders", "7", new Order("tea", 2));

    assertEquals("{\"item\":\"tea\",\"count\":2}", kafka.consume("orders").get(0).text());
    kafka.expectEmpty("orders.DLT");
  }
}
