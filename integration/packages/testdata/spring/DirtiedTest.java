package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.github.minikafka.Cluster;
import io.github.minikafka.Minikafka;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

/** The annotation stands first, so its hook runs before Spring replaces the context. */
@Minikafka
@SpringJUnitConfig(OneBrokerTest.Shop.class)
@DirtiesContext(classMode = DirtiesContext.ClassMode.BEFORE_EACH_TEST_METHOD)
class DirtiedTest {
  @RepeatedTest(2)
  @Minikafka(topics = "refunds:3")
  void beginsOnTheNewBroker(Cluster kafka) {
    assertEquals(3, kafka.describeTopic("refunds").states().size());
  }
}
