package io.github.minikafka;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.function.UnaryOperator;

/** A cluster that serves several tests, one at a time. It is an application's, or a test class has borrowed it. */
final class SharedCluster {
  private static final int MAX_IDLE = 4;
  private static final ConcurrentLinkedDeque<SharedCluster> IDLE = new ConcurrentLinkedDeque<>();

  /** As the annotation has them, before Spring fills in its placeholders. */
  final List<String> flags;
  final Cluster cluster;
  final boolean hasApplication;
  private final UnaryOperator<String> fillPlaceholders;
  final Semaphore turn = new Semaphore(1);
  /** No test has begun since it was borrowed, so all that it holds is the work of a {@code @BeforeAll}. */
  volatile boolean fresh = true;

  SharedCluster(List<String> flags, Cluster cluster, boolean hasApplication) {
    this(flags, cluster, hasApplication, UnaryOperator.identity());
  }

  SharedCluster(List<String> flags, Cluster cluster, boolean hasApplication, UnaryOperator<String> fillPlaceholders) {
    this.fillPlaceholders = fillPlaceholders;
    this.flags = flags;
    this.cluster = cluster;
    this.hasApplication = hasApplication;
  }

  static SharedCluster borrow(List<String> flags) {
    for (var idle : IDLE) {
      if (idle.flags.equals(flags) && IDLE.remove(idle)) {
        idle.cluster.reset();
        idle.fresh = true;
        return idle;
      }
    }
    return new SharedCluster(flags, Cluster.launch(flags).closeBeforeRunEnds(), false);
  }

  void giveBack() {
    if (cluster.isRunning()) {
      IDLE.addFirst(this);
    }
    if (IDLE.size() > MAX_IDLE) {
      Optional.ofNullable(IDLE.pollLast()).ifPresent(oldest -> oldest.cluster.close());
    }
  }

  /** The flags of an annotation that a running cluster with these flags cannot meet. Topics can still be added. */
  static List<String> unmet(List<String> flags, Minikafka wanted) {
    return ClusterOptions.flagsOf(wanted).stream()
        .filter(flag -> !flag.startsWith("--topic=") && !flags.contains(flag))
        .toList();
  }

  /** Adds the topics of an annotation that the cluster was not started with. */
  void addTopics(Minikafka wanted) {
    for (var topic : wanted.topics()) {
      if (!flags.contains("--topic=" + topic)) {
        cluster.ensureTopic(fillPlaceholders.apply(topic));
      }
    }
  }
}
