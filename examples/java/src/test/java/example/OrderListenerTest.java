package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.github.minikafka.Cluster;
import io.github.minikafka.Fault;
import io.github.minikafka.KafkaRecord;
import io.github.minikafka.Minikafka;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;

/** In a clone: packages/build, and then mvn test here. The tests share one Spring context and its broker. */
@SpringBootTest(properties = {"spring.kafka.consumer.auto-offset-reset=earliest", "logging.level.root=warn"})
@Minikafka(topics = {"orders", "invoices"})
class OrderListenerTest {
  @SpringBootConfiguration
  @EnableAutoConfiguration
  static class Billing {
    @Autowired KafkaTemplate<String, String> kafka;

    @KafkaListener(topics = "orders", groupId = "billing")
    void onOrder(String order) {
      kafka.send("invoices", "for " + order).join();
    }
  }

  private static List<String> invoices(Cluster kafka) {
    kafka.waitCaughtUp("billing", Duration.ofSeconds(60)); // On timeout, the exception says why.
    return kafka.consume("invoices").stream().map(KafkaRecord::text).toList();
  }

  @Test
  void anInvoiceIsWrittenOnceThoughItsAcknowledgementIsLost(Cluster kafka) {
    kafka.addFault(Fault.on("Produce").topic("invoices").dropResponse().count(1));

    kafka.produce("orders", "7", "book");

    assertEquals(List.of("for book"), invoices(kafka));
  }

  @Test
  void theListenerCarriesOnAfterTheBrokerCrashes(Cluster kafka) {
    kafka.node(1).kill();
    kafka.node(1).start();

    kafka.produce("orders", "8", "chair");

    assertEquals(List.of("for chair"), invoices(kafka));
  }
}
