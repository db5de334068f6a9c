package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.github.minikafka.Cluster;
import io.github.minikafka.KafkaRecord;
import io.github.minikafka.Minikafka;
import io.quarkus.test.junit.QuarkusTest;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** In a clone: packages/build, and then mvn test here. The tests share one application and its broker. */
@QuarkusTest
@Minikafka(topics = {"orders", "invoices"})
class BillingTest {
  private static List<String> invoices(Cluster kafka) {
    kafka.waitCaughtUp("billing", Duration.ofSeconds(60));
    return kafka.consume("invoices").stream().map(KafkaRecord::text).toList();
  }

  @Test
  void billsAnOrder(Cluster kafka) {
    kafka.produce("orders", "7", "book");

    assertEquals(List.of("for book"), invoices(kafka));
  }

  @Test
  void billsEachOrder(Cluster kafka) {
    kafka.produce("orders", "8", "chair");
    kafka.produce("orders", "8", "table");

    assertEquals(List.of("for chair", "for table"), invoices(kafka));
  }
}
