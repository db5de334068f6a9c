package io.github.minikafka.test;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.minikafka.Cluster;
import io.github.minikafka.Fault;
import io.github.minikafka.KafkaRecord;
import io.github.minikafka.Minikafka;
import io.github.minikafka.MinikafkaException;
import io.github.minikafka.Selection;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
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
  void schemasEncodeAndDecodeRecords(Cluster k) {
    assertTrue(k.registryUrl().startsWith("http://127.0.0.1:"));
    assertEquals(1, k.registerSchema("a/b", "AVRO", "\"long\"").id());
    assertEquals(1, k.checkSchema("a/b", "AVRO", "\"int\"", Map.of()).problems().size());
    k.produceEncoded("users", null, k.schema("a/b", 0).subject(), KafkaRecord.of("7").key("k"));
    assertEquals("7", k.consume("users", Selection.all().decode()).get(0).text());
    assertEquals(List.of(1), k.deleteSchema("a/b", 0, true));
    assertTrue(k.consume("users", Selection.all().decode()).get(0).decodeError().contains("no schema 1"));
    k.registerSchema("c", "AVRO", "\"int\"");
    k.resetWithSchemas();
    assertEquals(List.of(), k.subjects());
  }

  @Test
  void recordsComeBackAsTheyWentInAndInPages(Cluster k) {
    k.createTopic("orders", 2, 0, Map.of("retention.ms", "-1"));
    var at = Instant.parse("2026-01-31T00:00:00Z");
    var binary = new byte[] {-1, 0};
    k.produce("orders", KafkaRecord.of(binary).key("").header("a\"\n€", "1&2").partition(1).timestamp(at));
    k.produceAll("orders", Collections.nCopies(10_001, KafkaRecord.of((String) null).key(binary).partition(0)), "crc32");
    var found = k.consume("orders", Selection.all().header("a\"\n€", "1&2")).get(0);
    assertArrayEquals(binary, found.value());
    assertEquals(List.of("", at, "a\"\n€"), List.of(found.keyText(), found.timestamp(), found.headers().get(0).key()));
    assertNull(k.consume("orders", Selection.all().key(binary)).get(10_000).value());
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
    assertEquals(k.explainGroup(group).group(), k.groups().get(0).id());
    k.saveSnapshot(dir.resolve("state.tar"));
    k.deleteGroup(group);
    k.deleteTopic("users");
    k.loadSnapshot(dir.resolve("state.tar"));
    assertEquals(0, k.describeGroup(group).lag());
    assertEquals("2s", k.addFault(Fault.on("Produce").delay(Duration.ofSeconds(2))).delay());
    assertEquals("stopped", k.node(2).kill().broker());
    assertEquals(List.of(2), k.disk().silentNodes());
    assertEquals(Map.of("retention.ms", "1"), k.explain("users", "retention.ms=1").effect().with());
    k.reset();
    k.advance(Duration.ofMinutes(1));
    assertEquals(List.of("1m", List.of(), List.of()), List.of(k.status().skipped(), k.faults(), k.trace()));
    assertEquals(404, assertThrows(MinikafkaException.class, () -> k.roll("..")).status());
  }

  @Test
  @Minikafka(users = "alice:secret", tls = true)
  void aMethodMayAskForAClusterOfItsOwn(Cluster k) {
    assertTrue(k.caFile().isPresent());
    assertEquals(1, k.status().nodes().size());
  }

  @Minikafka(topics = "orders")
  static class One {
    private static final CyclicBarrier BOTH = new CyclicBarrier(2);

    @RepeatedTest(2)
    void seesOnlyItsOwnRecord(Cluster k) throws Exception {
      k.produce("orders", null, "x");
      BOTH.await(60, TimeUnit.SECONDS);
      assertEquals(1, k.consume("orders").size());
    }
  }

  static class Other extends One {}

  @Minikafka(topics = "orders")
  static class Stuck {
    @Test
    void fails(Cluster k) {
      k.produce("orders", null, "x");
      k.resetGroup("billing", "earliest", "orders");
      throw new AssertionError("no invoice");
    }

    @Test
    @Minikafka(settings = "num.partitions=many")
    void cannotStart() {}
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
