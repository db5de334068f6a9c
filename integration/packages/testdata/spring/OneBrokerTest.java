package example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.github.minikafka.Cluster;
import io.github.minikafka.Minikafka;
import java.util.Set;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

/** Wherever the annotation stands, a test has the application's broker. */
@SpringJUnitConfig(OneBrokerTest.Shop.class)
@TestPropertySource(properties = "shop.topic=orders")
@Minikafka(count = 2, partitions = 2, topics = "${shop.topic}", bootstrapServersProperty = "shop.kafka",
    brokerProperties = {"listeners=PLAINTEXT://localhost:0", "port=0", "log.dir=target/kafka"})
class OneBrokerTest {
  @Configuration
  static class Shop {
    @Bean
    String declaredTopic(EmbeddedKafkaBroker broker) {
      broker.addTopics("declared");
      return "declared";
    }
  }

  @Value("${shop.kafka}") String application;
  @Value("${spring.embedded.kafka.brokers}") String embedded;
  @Autowired EmbeddedKafkaBroker broker;

  @RepeatedTest(2)
  void theApplicationsTopicsStayAndThoseOfATestGo(Cluster kafka) {
    assertEquals(Set.of("orders", "declared"), broker.getTopics());
    assertEquals(2, broker.getPartitionsPerTopic());
    assertEquals(2, kafka.status().nodes().size());
    var results = broker.addTopicsWithResults(new NewTopic("made", 3, (short) 1), new NewTopic("orders", 1, (short) 1));
    assertNull(results.get("made"));
    assertNotNull(results.get("orders"));
  }

  @Test
  @Minikafka(topics = "refunds:3:1:cleanup.policy=compact")
  void onAMethod(Cluster kafka, EmbeddedKafkaBroker asParameter) {
    assertEquals(application, kafka.bootstrap());
    assertEquals(embedded, asParameter.getBrokersAsString());
    assertEquals(3, kafka.describeTopic("refunds").states().size());
  }

  @Nested
  @Minikafka(topics = "returns")
  class WithMoreTopics {
    @Test
    void sharesTheBroker(Cluster kafka) {
      assertEquals(application, kafka.bootstrap());
      assertEquals(Set.of("orders", "declared", "returns"), broker.getTopics());
    }
  }

  @Nested
  @Minikafka(audit = true)
  class WithOtherOptions {
    @Value("${spring.kafka.bootstrap-servers}") String ownApplication;

    @Test
    void hasAnApplicationOfItsOwn(Cluster kafka) {
      assertEquals(ownApplication, kafka.bootstrap());
      assertEquals(0, kafka.audit().findings().size());
    }
  }
}
