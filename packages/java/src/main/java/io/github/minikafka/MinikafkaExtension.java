package io.github.minikafka;

import io.github.minikafka.Minikafka.Reset;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.BeforeTestExecutionCallback;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.AnnotationSupport;

/**
 * What {@link Minikafka} does: it finds a test's cluster, and tells the broker when the test begins and ends. Under
 * Spring and Quarkus the cluster is the application's. Otherwise a class borrows one, so classes that run side by side
 * have one each. Tests that share a cluster take turns.
 */
public final class MinikafkaExtension implements ExecutionCondition, ParameterResolver, BeforeEachCallback,
    BeforeTestExecutionCallback, AfterTestExecutionCallback, AfterEachCallback, AfterAllCallback {
  private static final Namespace NAMESPACE = Namespace.create(MinikafkaExtension.class);

  private record Turn(SharedCluster shared) {}

  /** JUnit makes it. */
  public MinikafkaExtension() {}

  /** A method, its class and the classes around that. */
  private static Stream<ExtensionContext> outwards(ExtensionContext context) {
    return Stream.iterate(context, Objects::nonNull, inner -> inner.getParent().orElse(null));
  }

  private static Optional<Minikafka> annotationOf(ExtensionContext context) {
    return AnnotationSupport.findAnnotation(context.getElement(), Minikafka.class);
  }

  /** The nearest comes first. */
  private static List<Minikafka> annotationsOf(ExtensionContext context) {
    return outwards(context).flatMap(outer -> annotationOf(outer).stream()).toList();
  }

  private static boolean runsWith(ExtensionContext context, String extensionName) {
    return outwards(context)
        .flatMap(outer -> AnnotationSupport.findRepeatableAnnotations(outer.getElement(), ExtendWith.class).stream())
        .flatMap(extensions -> Stream.of(extensions.value()))
        .anyMatch(extension -> extension.getName().equals(extensionName));
  }

  private static SharedCluster sharedOf(ExtensionContext context) {
    if (runsWith(context, "org.springframework.test.context.junit.jupiter.SpringExtension")) {
      return SpringSupport.sharedOf(context); // Each time, since @DirtiesContext replaces it.
    }
    if (runsWith(context, QuarkusSupport.EXTENSION)) {
      return QuarkusSupport.sharedOf(context.getRequiredTestClass());
    }
    var owner = outwards(context).filter(outer -> annotationOf(outer).isPresent()).findFirst().orElseThrow();
    var flags = ClusterOptions.flagsOf(annotationOf(owner).orElseThrow());
    // The key keeps a method with an annotation of its own from finding the cluster of its class.
    return owner.getStore(NAMESPACE)
        .getOrComputeIfAbsent(owner.getUniqueId(), id -> SharedCluster.borrow(flags), SharedCluster.class);
  }

  /** Disables nothing. It is the one hook that comes before Quarkus starts, whichever annotation stands first. */
  @Override
  public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
    if (context.getTestMethod().isEmpty() && runsWith(context, QuarkusSupport.EXTENSION)) {
      QuarkusSupport.prepare(context.getRequiredTestClass(), annotationsOf(context).get(0));
    }
    return ConditionEvaluationResult.enabled(null);
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    var type = parameter.getParameter().getType();
    var isAutowired = Stream.of(parameter.getDeclaringExecutable().getAnnotations())
        .anyMatch(annotation -> annotation.annotationType().getSimpleName().equals("Autowired"));
    var isOurs = type == Cluster.class || type.getName().equals(EmbeddedBroker.TYPE);
    return isOurs && !isAutowired && parameter.getParameter().getAnnotations().length == 0;
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    var cluster = sharedOf(context).cluster;
    return parameter.getParameter().getType() == Cluster.class ? cluster : EmbeddedBroker.of(cluster);
  }

  @Override
  public void beforeEach(ExtensionContext context) throws InterruptedException {
    var shared = sharedOf(context);
    var annotations = shared.hasApplication ? annotationsOf(context) : annotationsOf(context).subList(0, 1);
    var unmet = SharedCluster.unmet(shared.flags, annotations.get(0));
    if (!unmet.isEmpty()) {
      var names = unmet.stream().map(flag -> flag.startsWith("--user") ? "--user" : flag).toList(); // No password.
      throw new ExtensionConfigurationException("@Minikafka asks for " + names + ", but the application's broker "
          + "has started without that. Give the test a class of its own, under Quarkus with a @TestProfile");
    }
    var reset = annotations.stream().map(Minikafka::reset).filter(given -> given != Reset.DEFAULT).findFirst();

    shared.turn.acquire();
    var store = context.getStore(NAMESPACE);
    store.put(Turn.class, new Turn(shared));
    var test = new RunningTest(shared, context, shared.fresh ? Reset.NOTHING : reset.orElse(Reset.AUTO));
    store.put(RunningTest.class, test);
    shared.fresh = false;
    annotations.forEach(shared::addTopics);
  }

  /** If Spring's hook came after ours, {@code @DirtiesContext} may have replaced the cluster that the test began on. */
  @Override
  public void beforeTestExecution(ExtensionContext context) throws InterruptedException {
    var began = context.getStore(NAMESPACE).get(Turn.class, Turn.class).shared();
    if (began != sharedOf(context)) {
      began.turn.release();
      beforeEach(context);
    }
  }

  /** Comes before the teardown, so that the report still has the consumers that the teardown will close. */
  @Override
  public void afterTestExecution(ExtensionContext context) {
    var test = context.getStore(NAMESPACE).get(RunningTest.class, RunningTest.class);
    if (test != null) {
      test.end(context);
    }
  }

  @Override
  public void afterEach(ExtensionContext context) {
    try {
      afterTestExecution(context);
    } finally {
      var turn = context.getStore(NAMESPACE).remove(Turn.class, Turn.class);
      if (turn != null) {
        turn.shared().turn.release();
      }
      giveBack(context);
    }
  }

  @Override
  public void afterAll(ExtensionContext context) {
    giveBack(context);
  }

  private static void giveBack(ExtensionContext context) {
    var borrowed = context.getStore(NAMESPACE).remove(context.getUniqueId(), SharedCluster.class);
    if (borrowed != null) {
      borrowed.giveBack();
    }
  }
}
