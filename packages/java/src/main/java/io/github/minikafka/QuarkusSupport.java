package io.github.minikafka;

import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;

/**
 * Gives each Quarkus application a cluster, by system properties. A test resource of Quarkus would have to be named on
 * {@link Minikafka}, and javac would then warn of it in every project that has no Quarkus.
 */
final class QuarkusSupport {
  static final String EXTENSION = "io.quarkus.test.junit.QuarkusTestExtension";

  /** Quarkus loads the test classes of each application with that application's class loader. */
  private static final Map<ClassLoader, SharedCluster> CLUSTERS = Collections.synchronizedMap(new WeakHashMap<>());

  private QuarkusSupport() {}

  static void prepare(Class<?> test, Minikafka annotation) {
    var flags = ClusterOptions.flagsOf(annotation);
    var cluster = CLUSTERS.computeIfAbsent(test.getClassLoader(), loader -> {
      if (isRunning(loader)) {
        throw tooLate();
      }
      return new SharedCluster(flags, Cluster.launch(flags).closeBeforeRunEnds(), true);
    }).cluster;
    System.setProperty("kafka.bootstrap.servers", cluster.bootstrap());
    // Quarkus looks up a variable, such as that of `minikafka run`, under its own spelling, and would prefer it.
    System.setProperty("KAFKA_BOOTSTRAP_SERVERS", cluster.bootstrap());
    System.setProperty("mp.messaging.connector.smallrye-kafka.schema.registry.url", cluster.registryUrl());
  }

  static SharedCluster sharedOf(Class<?> test) {
    var shared = CLUSTERS.get(test.getClassLoader());
    if (shared == null) {
      throw tooLate();
    }
    return shared;
  }

  private static ExtensionConfigurationException tooLate() {
    return new ExtensionConfigurationException(
        "the Quarkus application has started without minikafka; put @Minikafka on every @QuarkusTest class");
  }

  private static boolean isRunning(ClassLoader loader) {
    try {
      var current = loader.loadClass("io.quarkus.runtime.Application").getMethod("currentApplication").invoke(null);
      return current != null && current.getClass().getClassLoader() == loader;
    } catch (ReflectiveOperationException failure) {
      throw new ExtensionConfigurationException("@Minikafka does not know this version of Quarkus", failure);
    }
  }
}
