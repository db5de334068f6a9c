package io.github.minikafka;

import static io.github.minikafka.Api.fields;
import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ClassUtils;

/**
 * The methods of spring-kafka-test's EmbeddedKafkaBroker, for a cluster. That type was a class until version 3.1 and is
 * an interface since, so a proxy of it passes each call on by name. Without Spring, this class is never loaded.
 */
final class EmbeddedBroker {
  static final String TYPE = "org.springframework.kafka.test.EmbeddedKafkaBroker";
  private static final Duration JOIN_TIMEOUT = Duration.ofSeconds(60);

  private final Cluster cluster;

  private EmbeddedBroker(Cluster cluster) {
    this.cluster = cluster;
  }

  static Object of(Cluster cluster) {
    var factory = new ProxyFactory();
    factory.setTargetClass(ClassUtils.resolveClassName(TYPE, null));
    MethodInterceptor passOn = new EmbeddedBroker(cluster)::answer;
    factory.addAdvice(passOn);
    return factory.getProxy();
  }

  private Object answer(MethodInvocation call) throws Throwable {
    var name = call.getMethod().getName();
    var own = ClassUtils.getMethodIfAvailable(getClass(), name, call.getMethod().getParameterTypes());
    if (own == null) {
      throw new UnsupportedOperationException("under @Minikafka, EmbeddedKafkaBroker has no " + name
          + "; give options to the annotation, and break nodes with Cluster.node");
    }
    return AopUtils.invokeJoinpointUsingReflection(this, own, call.getArguments());
  }

  public String getBrokersAsString() {
    return cluster.bootstrap();
  }

  /** All but the internal ones, such as __consumer_offsets and _schemas. */
  public Set<String> getTopics() {
    return cluster.topics().stream()
        .map(Reports.Topic::name)
        .filter(name -> !name.startsWith("__") && !name.equals("_schemas"))
        .collect(toSet());
  }

  public int getPartitionsPerTopic() {
    return cluster.config().nodes().get(0).values().stream()
        .filter(setting -> setting.key().equals("num.partitions"))
        .mapToInt(setting -> Integer.parseInt(setting.value()))
        .findFirst()
        .orElse(1);
  }

  public void addTopics(String... names) {
    Stream.of(names).forEach(cluster::createTopic);
  }

  public void addTopics(NewTopic... topics) {
    for (var topic : topics) {
      if (topic.replicasAssignments() != null) {
        throw new UnsupportedOperationException("create " + topic.name() + " with an Admin, to place its replicas");
      }
      cluster.api.call(Object.class, "POST /v1/topics", fields("name", topic.name(), "configs", topic.configs(),
          "partitions", ifGiven(topic.numPartitions()), "replicationFactor", ifGiven(topic.replicationFactor())));
    }
  }

  private static Integer ifGiven(int count) {
    return count == -1 ? null : count;
  }

  public Map<String, Exception> addTopicsWithResults(String... names) {
    var topics = Stream.of(names).map(name -> new NewTopic(name, -1, (short) -1));
    return addTopicsWithResults(topics.toArray(NewTopic[]::new));
  }

  /** A topic that was made has null for its result. */
  public Map<String, Exception> addTopicsWithResults(NewTopic... topics) {
    var results = new HashMap<String, Exception>();
    for (var topic : topics) {
      try {
        addTopics(topic);
        results.put(topic.name(), null);
      } catch (MinikafkaException failure) {
        results.put(topic.name(), failure);
      }
    }
    return results;
  }

  public void consumeFromEmbeddedTopics(Consumer<?, ?> consumer, boolean seekToEnd, String... topics) {
    consumer.subscribe(List.of(topics));
    var giveUp = Instant.now().plus(JOIN_TIMEOUT);
    while (consumer.assignment().isEmpty()) {
      if (Instant.now().isAfter(giveUp)) {
        throw new IllegalStateException("the consumer got no partition of " + List.of(topics) + ":\n"
            + cluster.troubles(JOIN_TIMEOUT));
      }
      consumer.poll(Duration.ofMillis(20)); // The seek below brings back whatever this has read.
    }
    if (seekToEnd) {
      consumer.seekToEnd(consumer.assignment());
    } else {
      consumer.seekToBeginning(consumer.assignment());
    }
    consumer.assignment().forEach(consumer::position); // A seek is lazy, and would skip what the test sends next.
  }

  public void consumeFromEmbeddedTopics(Consumer<?, ?> consumer, String... topics) {
    consumeFromEmbeddedTopics(consumer, false, topics);
  }

  public void consumeFromAnEmbeddedTopic(Consumer<?, ?> consumer, boolean seekToEnd, String topic) {
    consumeFromEmbeddedTopics(consumer, seekToEnd, topic);
  }

  public void consumeFromAnEmbeddedTopic(Consumer<?, ?> consumer, String topic) {
    consumeFromEmbeddedTopics(consumer, false, topic);
  }

  public void consumeFromAllEmbeddedTopics(Consumer<?, ?> consumer, boolean seekToEnd) {
    consumeFromEmbeddedTopics(consumer, seekToEnd, getTopics().toArray(String[]::new));
  }

  public void consumeFromAllEmbeddedTopics(Consumer<?, ?> consumer) {
    consumeFromAllEmbeddedTopics(consumer, false);
  }

  /** Tests call it to clean up. The cluster stops with its context, or serves the next class. */
  public void destroy() {}
}
