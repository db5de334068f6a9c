package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.KafkaAdmin;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.test.context.EmbeddedKafka;

/** Five kinds of ordinary test, ten times each, of an application that outlives them. Its timers are the defaults. */
@SpringBootTest(
    classes = Ordinary.Shop.class,
    properties = {"spring.kafka.consumer.auto-offset-reset=earliest", "logging.level.root=error"})
abstract class Ordinary {
  @SpringBootConfiguration
  @EnableAutoConfiguration
  static class Shop {
    final BlockingQueue<ConsumerRecord<String, String>> results = new LinkedBlockingQueue<>();
    @Autowired KafkaTemplate<String, String> kafka;

    @Bean
    KafkaAdmin.NewTopics topics() {
      return new KafkaAdmin.NewTopics(topic("orders"), topic("invoices"), topic("refused"));
    }

    @KafkaListener(topics = "orders", groupId = "billing")
    void bill(ConsumerRecord<String, String> order) {
      kafka.send(order.value().isEmpty() ? "refused" : "invoices", order.key(), "bill " + order.value());
    }

    @KafkaListener(topics = {"invoices", "refused"}, groupId = "mail")
    void mail(ConsumerRecord<String, String> result) {
      results.add(result);
    }
  }

  @Autowired Shop shop;
  @Autowired KafkaAdmin admin;
  @Autowired ConsumerFactory<String, String> consumers;

  static NewTopic topic(String name) {
    return new NewTopic(name, 3, (short) 1);
  }

  ConsumerRecord<String, String> nextResult() throws InterruptedException {
    return shop.results.poll(60, TimeUnit.SECONDS);
  }

  /** Reads in a group named after the topic, and commits. */
  List<String> read(String topic) {
    var values = new ArrayList<String>();
    try (var consumer = consumers.createConsumer(topic, null)) {
      consumer.subscribe(List.of(topic));
      consumer.poll(Duration.ofSeconds(60)).forEach(record -> values.add(record.value()));
      consumer.commitSync();
    }
    return values;
  }

  String newTopic() {
    var name = UUID.randomUUID().toString();
    admin.createOrModifyTopics(topic(name));
    return name;
  }

  @RepeatedTest(10)
  void anOrderIsBilled() throws Exception {
    shop.kafka.send("orders", "7", "tea");
    assertEquals("bill tea", nextResult().value());
  }

  @RepeatedTest(10)
  void anEmptyOrderIsRefused() throws Exception {
    shop.kafka.send("orders", "7", "");
    assertEquals("refused", nextResult().topic());
  }

  @RepeatedTest(10)
  void aCustomersOrdersKeepTheirOrder() throws Exception {
    for (var i = 0; i < 20; i++) {
      shop.kafka.send("orders", "7", "cup " + i);
    }
    for (var i = 0; i < 20; i++) {
      assertEquals("bill cup " + i, nextResult().value());
    }
  }

  @RepeatedTest(10)
  void aNewGroupReadsANewTopic() throws Exception {
    var topic = newTopic();
    shop.kafka.send(topic, "7", "tea").get();
    assertEquals(List.of("tea"), read(topic));
  }

  @RepeatedTest(10)
  void aGroupGoesOnWhereItStopped() throws Exception {
    var topic = newTopic();
    shop.kafka.send(topic, "7", "tea").get();
    read(topic);
    shop.kafka.send(topic, "7", "milk").get();
    assertEquals(List.of("milk"), read(topic));
  }
}

@io.github.minikafka.Minikafka
class OnMinikafka extends Ordinary {}

/** SPRING_KAFKA_BOOTSTRAP_SERVERS names the broker. */
class OnStartedBroker extends Ordinary {}

@EmbeddedKafka
class OnEmbeddedKafka extends Ordinary {}
