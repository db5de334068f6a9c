package io.github.minikafka;

import static io.github.minikafka.Api.fields;
import static java.util.stream.Collectors.joining;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.opentest4j.TestAbortedException;

/** A test that the broker knows of. The broker isolates it and judges it; this class passes the verdict to JUnit. */
final class RunningTest {
  private static final Pattern INVOCATION = Pattern.compile(":#(\\d+)]");

  private final Cluster cluster;
  private final long id;
  private boolean hasFailed;

  RunningTest(SharedCluster shared, ExtensionContext context, Minikafka.Reset reset) {
    var resetName = reset.name().toLowerCase(Locale.ROOT);
    var options = fields("name", nameOf(context), "reset", resetName, "longLived", shared.hasApplication);
    cluster = shared.cluster;
    id = cluster.api.call(Reports.Test.class, "POST /v1/tests", options).id();
  }

  /** Called again after the teardown, it judges only what that has done. */
  void end(ExtensionContext context) {
    var failure = context.getExecutionException().filter(thrown -> !(thrown instanceof TestAbortedException));
    var failsNow = failure.isPresent() && !hasFailed;
    var report = judge(context, failsNow);
    hasFailed = failure.isPresent() || !report.isEmpty();
    if (report.isEmpty()) {
      return;
    }
    if (failure.isEmpty()) {
      throw new AssertionError("the broker saw a mistake:\n" + report);
    }
    var seen = new MinikafkaException("what the broker saw:\n" + report, 0);
    seen.setStackTrace(new StackTraceElement[0]);
    failure.get().addSuppressed(seen);
  }

  /** Returns the broker's report, which is empty if the test has passed. */
  private String judge(ExtensionContext context, boolean failed) {
    if (cluster.isClosed()) { // By the test, or with its Spring context.
      return "";
    }
    try {
      var verdict = cluster.endTest(id, failed, commandOf(context).toArray(String[]::new));
      if (verdict.passed()) {
        verdict.notes().forEach(note -> System.err.println("minikafka: " + nameOf(context) + ": " + note));
      }
      return verdict.report();
    } catch (MinikafkaException failure) {
      return failure.getMessage() + "\n" + cluster.log();
    }
  }

  /** Counts the runs of a parameterized test. Its display name may hold an argument that differs from run to run. */
  private static String nameOf(ExtensionContext context) {
    var numbers = INVOCATION.matcher(context.getUniqueId()).results().map(number -> "[" + number.group(1) + "]");
    return methodOf(context, "#") + numbers.collect(joining());
  }

  private static String methodOf(ExtensionContext context, String separator) {
    return context.getRequiredTestClass().getName() + separator + context.getRequiredTestMethod().getName();
  }

  /** Runs the test's method alone, from the top of the project. */
  private static List<String> commandOf(ExtensionContext context) {
    if (System.getProperty("org.gradle.test.worker") != null) {
      var gradle = exists("gradlew") || exists("../gradlew") ? "./gradlew" : "gradle";
      var task = exists("../settings.gradle") || exists("../settings.gradle.kts") ? folderName() + ":test" : "test";
      return List.of(gradle, task, "--rerun", "--tests", methodOf(context, "."));
    }
    var command = new ArrayList<>(List.of("mvn", "test", "-Dtest=" + methodOf(context, "#")));
    if (exists("../pom.xml")) { // The other modules have no such test.
      command.add("-Dsurefire.failIfNoSpecifiedTests=false");
    }
    return command;
  }

  private static Path folderName() {
    return Path.of("").toAbsolutePath().getFileName();
  }

  private static boolean exists(String file) {
    return Files.exists(Path.of(file));
  }
}
