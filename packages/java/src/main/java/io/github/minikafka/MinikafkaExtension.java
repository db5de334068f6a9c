package io.github.minikafka;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.AnnotationSupport;

/**
 * What {@link Minikafka} does. A class borrows a cluster, and gives it back for the next class with the same options.
 * Classes that run side by side have one each. Tests that share a cluster take turns.
 */
public final class MinikafkaExtension
    implements ParameterResolver, BeforeEachCallback, AfterTestExecutionCallback, AfterEachCallback, AfterAllCallback {
  private static final Namespace NAMESPACE = Namespace.create(MinikafkaExtension.class);
  private static final int MAX_IDLE = 4;
  private static final ConcurrentLinkedDeque<Shared> IDLE = new ConcurrentLinkedDeque<>();

  /** A cluster that serves several tests. */
  static final class Shared {
    final List<String> flags;
    final Cluster cluster;
    final boolean ownedBySpring;
    final Semaphore turn = new Semaphore(1);
    volatile boolean used;

    Shared(Minikafka options, boolean ownedBySpring) {
      this.flags = flagsOf(options);
      this.cluster = Cluster.start(flags.toArray(String[]::new));
      this.ownedBySpring = ownedBySpring;
    }
  }

  private record Turn(Shared shared, long beganNanos) {}

  /** JUnit makes it. */
  public MinikafkaExtension() {}

  static List<String> flagsOf(Minikafka o) {
    var flags = new ArrayList<String>();
    add(flags, "brokers", o.brokers() == 0 ? "" : String.valueOf(o.brokers()));
    add(flags, "override", o.partitions() == 0 ? "" : "num.partitions=" + o.partitions());
    add(flags, "override", o.settings());
    add(flags, "topic", o.topics());
    add(flags, "fixtures", o.fixtures());
    add(flags, "snapshot", o.snapshot());
    add(flags, "user", o.users());
    add(flags, "tls", o.tls() ? "true" : "");
    flags.addAll(List.of(o.args()));
    return flags;
  }

  private static void add(List<String> flags, String name, String... values) {
    for (var value : values) {
      if (!value.isEmpty()) {
        flags.add("--" + name + "=" + value);
      }
    }
  }

  /** The nearest of a method, its class and the classes around that, which has the annotation. */
  private static ExtensionContext ownerOf(ExtensionContext context) {
    return annotationOf(context).isPresent() ? context : ownerOf(context.getParent().orElseThrow());
  }

  private static Optional<Minikafka> annotationOf(ExtensionContext context) {
    return AnnotationSupport.findAnnotation(context.getElement(), Minikafka.class);
  }

  private static Shared sharedOf(ExtensionContext context) {
    var owner = ownerOf(context);
    if (owner.getTestMethod().isEmpty() && isSpring(owner)) {
      return SpringSupport.sharedOf(context); // Each time, since @DirtiesContext replaces it.
    }
    // The key keeps a method with an annotation of its own from finding the cluster of its class.
    return owner.getStore(NAMESPACE)
        .getOrComputeIfAbsent(owner.getUniqueId(), id -> borrow(annotationOf(owner).orElseThrow()), Shared.class);
  }

  private static boolean isSpring(ExtensionContext context) {
    return AnnotationSupport.findRepeatableAnnotations(context.getRequiredTestClass(), ExtendWith.class).stream()
        .flatMap(extensions -> Stream.of(extensions.value()))
        .anyMatch(extension -> extension.getName().endsWith(".junit.jupiter.SpringExtension"));
  }

  private static Shared borrow(Minikafka options) {
    for (var idle : IDLE) {
      if (idle.flags.equals(flagsOf(options)) && IDLE.remove(idle)) {
        idle.cluster.reset();
        idle.used = false;
        return idle;
      }
    }
    return new Shared(options, false);
  }

  private static void giveBack(ExtensionContext context) {
    var shared = context.getStore(NAMESPACE).remove(context.getUniqueId(), Shared.class);
    if (shared != null && shared.cluster.isRunning()) {
      IDLE.addFirst(shared);
    }
    if (IDLE.size() > MAX_IDLE) {
      Optional.ofNullable(IDLE.pollLast()).ifPresent(oldest -> oldest.cluster.close());
    }
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == Cluster.class && parameter.getParameter().getAnnotations().length == 0;
  }

  @Override
  public Cluster resolveParameter(ParameterContext parameter, ExtensionContext context) {
    return sharedOf(context).cluster;
  }

  @Override
  public void beforeEach(ExtensionContext context) throws InterruptedException {
    var shared = sharedOf(context);
    shared.turn.acquire();
    context.getStore(NAMESPACE).put(Turn.class, new Turn(shared, System.nanoTime()));
    var reset = annotationOf(ownerOf(context)).orElseThrow().reset();
    if (shared.used && reset != Minikafka.Reset.NOTHING) {
      var records = reset == Minikafka.Reset.RECORDS || reset == Minikafka.Reset.DEFAULT && shared.ownedBySpring;
      shared.cluster.reset(records, true, List.of());
    }
    shared.used = true;
  }

  @Override
  public void afterTestExecution(ExtensionContext context) {
    var turn = context.getStore(NAMESPACE).get(Turn.class, Turn.class);
    context.getExecutionException().ifPresent(failure -> {
      var troubles = turn.shared().cluster.troubles(Duration.ofNanos(System.nanoTime() - turn.beganNanos()));
      if (!troubles.isEmpty()) {
        var report = new MinikafkaException("what the broker saw:\n" + troubles, 0);
        report.setStackTrace(new StackTraceElement[0]);
        failure.addSuppressed(report);
      }
    });
  }

  @Override
  public void afterEach(ExtensionContext context) {
    var turn = context.getStore(NAMESPACE).remove(Turn.class, Turn.class);
    if (turn != null) {
      turn.shared().turn.release();
    }
    giveBack(context);
  }

  @Override
  public void afterAll(ExtensionContext context) {
    giveBack(context);
  }
}
