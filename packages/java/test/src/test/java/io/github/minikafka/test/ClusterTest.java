package io.github.minikafka.test;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.minikafka.Cluster;
import io.github.minikafka.ClusterOptions;
import io.github.minikafka.Fault;
import io.github.minikafka.KafkaRecord;
import io.github.minikafka.Minikafka;
import io.github.minikafka.MinikafkaException;
import io.github.minikafka.Selection;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

@Minikafka(brokers = 2, topics = "users:1:2:cleanup.policy=compact")
class ClusterTest {
  private static final Duration LONG = Duration.ofSeconds(30);

  @Test
  void thePackageBringsNoLibraryUnderItsOwnName() {
    assertThrows(ClassNotFoundException.class, () -> Class.forName("com.google.gson.Gson"));
  }

  @Test
  void theLibraryInsideItBringsItsLicence() throws IOException {
    try (var licence = Cluster.class.getResourceAsStream("/META-INF/licenses/gson/LICENSE")) {
      assertTrue(new String(licence.readAllBytes(), StandardCharsets.UTF_8).contains("Apache License"));
    }
  }

  @Test
  void schemasEncodeAndDecodeRecords(Cluster k) {
    assertTrue(k.registryUrl().startsWith("http://127.0.0.1:"));
    var id = k.registerSchema("a/b", "AVRO", "\"long\"").id();
    assertEquals(1, k.checkSchema("a/b", "AVRO", "\"int\"").problems().size());
    k.produceEncoded("users", k.schema("a/b").subject(), KafkaRecord.of("7").key("k"));
    assertEquals("7", k.consume("users", Selection.all().decode()).get(0).text());
    assertEquals(List.of(1), k.deleteSchema("a/b", true));
    assertTrue(k.consume("users", Selection.all().decode()).get(0).decodeError().contains("no schema " + id));
    k.registerSchema("c", "AVRO", "\"int\"");
    k.resetWithSchemas();
    assertEquals(List.of(), k.subjects());
  }

  record Order(String item, Instant at) {}

  @Test
  void anObjectIsSentAsJsonOrByTheSchemaOfItsTopic(Cluster k) {
    k.produce("plain", "k", new Order("<tea>", Instant.EPOCH));
    k.produce("plain", "k", Collections.singletonMap("none", null));
    k.produce("plain", KafkaRecord.of(List.of(1, 2)).key("k"), KafkaRecord.tombstone("k"));
    assertEquals("[k={\"item\":\"<tea>\",\"at\":\"1970-01-01T00:00:00Z\"}, k={\"none\":null}, k=[1,2], k=null]",
        k.consume("plain").toString());
    k.registerSchema("typed-value", "AVRO", "{\"type\": \"array\", \"items\": \"int\"}");
    k.produce("typed", "k", List.of(1, 2));
    assertEquals(0, k.consume("typed").get(0).value()[0]);
    assertEquals("[1,2]", k.consume("typed", Selection.all().decode()).get(0).text());
    assertThrows(IllegalArgumentException.class, () -> k.produce("typed", "k", new Object() {}));
    assertThrows(IllegalArgumentException.class, () -> k.produce("typed", KafkaRecord.of("1"), KafkaRecord.of(1)));
    k.resetWithSchemas();
  }

  @Test
  void recordsComeBackAsTheyWentInAndInPages(Cluster k) {
    k.createTopic("orders", 2, Map.of("retention.ms", "-1"));
    var at = Instant.parse("2026-01-31T00:00:00Z");
    var binary = new byte[] {-1, 0};
    k.produce("orders", KafkaRecord.of(binary).key("").header("a\"\n€", "1&2").partition(1).timestamp(at));
    var tombstone = KafkaRecord.of((String) null).key(binary).partition(0);
    k.produceAll("orders", Collections.nCopies(10_001, tombstone), "crc32");
    var found = k.consume("orders", Selection.all().header("a\"\n€", "1&2")).get(0);
    assertArrayEquals(binary, found.value());
    assertEquals(List.of("", at, "a\"\n€"), List.of(found.keyText(), found.timestamp(), found.headers().get(0).key()));
    assertNull(k.consume("orders", Selection.all().key(binary)).get(10_000).value());
    k.produceAll("large", Collections.nCopies(20, KafkaRecord.of(new byte[1_000_000])), "crc32"); // Many pages.
    assertEquals(19, k.consume("large").get(19).offset());
    var two = Selection.all().partition(1).count(2).timeout(Duration.ofMillis(1));
    assertEquals(408, assertThrows(MinikafkaException.class, () -> k.consume("orders", two)).status());
  }

  @Test
  void everyVerbAnswers(Cluster k, @TempDir Path dir) {
    var group = "a/../$1 c";
    assertEquals(1, k.topics().size());
    k.produce("users", "k", "x");
    k.waitRecords("users", 1, LONG);
    assertEquals("5000", k.alterTopic("users", Map.of("segment.ms", "5000")).configs().get("segment.ms"));
    assertEquals("rolled", k.roll("users").get(0).action());
    assertTrue(k.resetGroup(group, "latest", "users").partitions().get(0).committedAt().getEpochSecond() > 0);
    k.waitCaughtUp(group, LONG);
    k.waitMembers(group, 0);
    k.waitIdle();
    assertEquals(k.explainGroup(group).group(), k.groups().get(0).id());
    assertEquals(409, assertThrows(MinikafkaException.class, () -> k.evict(group)).status());
    assertEquals(409, assertThrows(MinikafkaException.class, () -> k.rebalance(group)).status());
    assertTrue(k.compact("users").stream().allMatch(event -> event.topic().equals("users")));
    assertEquals(1, k.describeTopic("users").states().get(0).endOffset());
    assertEquals(List.of("users", 2), List.of(k.config("users").topic(), k.config().nodes().size()));
    assertEquals(List.of(), k.clients());
    k.saveSnapshot(dir.resolve("state.tar"));
    k.deleteGroup(group);
    k.deleteTopic("users");
    k.loadSnapshot(dir.resolve("state.tar"));
    assertEquals(0, k.describeGroup(group).lag());
    assertEquals("2s", k.addFault(Fault.on("Produce").delay(Duration.ofSeconds(2))).delay());
    k.clearFaults();
    assertEquals(List.of(), k.faults());
    k.addFault(Fault.on("Fetch").dropRequest());
    assertEquals("stopped", k.node(2).kill().broker());
    assertEquals(List.of(2), k.disk().silentNodes());
    assertEquals(Map.of("retention.ms", "1"), k.explain("users", "retention.ms=1").effect().with());
    k.reset();
    k.advance(Duration.ofMinutes(1));
    assertEquals(List.of("1m", List.of(), List.of()), List.of(k.status().skipped(), k.faults(), k.trace()));
    assertEquals(404, assertThrows(MinikafkaException.class, () -> k.roll("..")).status());
  }

  @Test
  void nodesBreakAndMend() {
    try (var k = Cluster.start(new ClusterOptions().brokers(2))) {
      var node = k.node(2);
      assertEquals(List.of("paused", "running"), List.of(node.pause().broker(), node.resume().broker()));
      assertEquals(List.of("isolated", "running"), List.of(node.isolate().broker(), node.heal().broker()));
      assertEquals(List.of("lagging", "running"), List.of(node.lag().broker(), node.heal().broker()));
      assertEquals(List.of("stopped", "running"), List.of(node.stop().broker(), node.start().broker()));
      var address = k.bootstrap().split(",")[1].replace("127.0.0.1", "localhost");
      assertEquals(address, node.advertise(address).address());
    }
  }

  @Test
  void chaosAndTheAuditAnswer() {
    try (var k = Cluster.start(new ClusterOptions().audit())) {
      assertEquals(List.of("delay"), k.startChaos(7, "low", "delay").kinds());
      assertEquals("medium", k.startChaos(8).intensity());
      assertEquals(List.of(8L, false), List.of(k.chaos().seed(), k.stopChaos().running()));
      k.clearAudit();
      assertEquals(List.of(), k.audit(true, "duplicate-write").findings());
      assertEquals("", k.troubles(LONG));
      k.expectEmpty("orders.DLT");
      assertEquals(false, k.endTest(k.beginTest("a test"), true).passed());
    }
  }

  @Test
  void topicsGrowAndEmpty(Cluster k) {
    k.createTopic("orders", 1);
    assertEquals(2, k.growTopic("orders", 2).partitions());
    k.produce("orders", "k", "x");
    k.emptyTopics();
    assertEquals(List.of(), k.consume("orders"));
  }

  @Test
  @Minikafka(users = "alice:secret", tls = true, kafkaVersion = "3.6")
  void aMethodMayAskForAClusterOfItsOwn(Cluster k) {
    assertEquals("3.6", k.status().kafkaVersion());
    assertEquals(k.caFile().orElseThrow().toString(), k.clientSettings().get("ssl.truststore.location"));
    assertEquals("100", k.clientSettings().get("heartbeat.interval.ms"));
    assertNull(k.clientSettings("producer").get("heartbeat.interval.ms"));
    assertEquals(1, k.status().nodes().size());
  }

  @Minikafka(topics = "orders")
  static class One {
    private static final CyclicBarrier BOTH = new CyclicBarrier(2);

    @RepeatedTest(2)
    void seesOnlyItsOwnRecord(Cluster k) throws Exception {
      k.produce("orders", "x");
      BOTH.await(60, TimeUnit.SECONDS);
      assertEquals(1, k.consume("orders").size());
    }
  }

  static class Other extends One {}

  @Minikafka(topics = "orders")
  static class Stuck {
    @Test
    void fails(Cluster k) {
      k.produce("orders", "x");
      k.resetGroup("billing", "earliest", "orders");
      throw new AssertionError("no invoice");
    }

    @Test
    @Minikafka(settings = "num.partitions=many")
    void cannotStart() {}
  }

  @Minikafka(chaos = 7)
  static class Prepared {
    @BeforeAll
    static void prepare(Cluster k) {
      k.produce("prepared", "x");
    }

    @Test
    void fails(Cluster k) {
      throw new AssertionError("records: " + k.consume("prepared").size());
    }
  }

  @Test
  void aClusterThatIsBorrowedAgainKeepsItsChaosAndWhatBeforeAllWrote() {
    for (var i = 0; i < 2; i++) {
      var failure = runSideBySide(Prepared.class).getFailures().get(0).getException();
      assertEquals("records: 1", failure.getMessage());
      var report = List.of(failure.getSuppressed()).toString();
      assertTrue(report.contains("run --chaos") && report.contains(Prepared.class.getName() + "#fails"), report);
    }
  }

  private static TestExecutionSummary runSideBySide(Class<?>... classes) {
    var listener = new SummaryGeneratingListener();
    var parallel = "junit.jupiter.execution.parallel.";
    LauncherFactory.create().execute(LauncherDiscoveryRequestBuilder.request()
        .selectors(Stream.of(classes).map(DiscoverySelectors::selectClass).toList())
        .configurationParameters(Map.of(parallel + "enabled", "true", parallel + "mode.classes.default", "concurrent",
            parallel + "config.strategy", "fixed", parallel + "config.fixed.parallelism", "3"))
        .build(), listener);
    return listener.getSummary();
  }

  @Test
  void classesThatRunSideBySideDoNotDisturbEachOther() {
    assertEquals(4, runSideBySide(One.class, Other.class).getTestsSucceededCount());
  }

  @Test
  void aFailureSaysWhatTheBrokerSaw() {
    var said = runSideBySide(Stuck.class).getFailures().stream()
        .map(failure -> failure.getException() + " " + List.of(failure.getException().getSuppressed())).toList().toString();
    assertTrue(said.contains("\"billing\": no-members: ") && said.contains("num.partitions"), said);
  }
}
