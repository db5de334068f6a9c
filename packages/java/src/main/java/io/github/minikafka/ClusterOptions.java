package io.github.minikafka;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** How to start a cluster, such as {@code new ClusterOptions().brokers(3).topics("orders:3").audit()}. */
public final class ClusterOptions {
  private static final Pattern FIRST_PORT = Pattern.compile("://[^,]*?:([^,\\]]+)(,|$)");

  private final List<String> flags = new ArrayList<>();

  /** One broker, with no topics. */
  public ClusterOptions() {}

  /** The number of nodes: one by default, or as many as the snapshot has. */
  public ClusterOptions brokers(int count) {
    return with("brokers", String.valueOf(count));
  }

  /** Each is NAME[:PARTITIONS[:RF[:KEY=VALUE...]]]. */
  public ClusterOptions topics(String... topics) {
    return with("topic", topics);
  }

  /** The partitions of a topic that does not give their number. */
  public ClusterOptions partitions(int count) {
    return setting("num.partitions", String.valueOf(count));
  }

  /** A key of server.properties. */
  public ClusterOptions setting(String key, String value) {
    return with("override", key + "=" + value);
  }

  /** Offers only the APIs and features of this release, such as "3.6". */
  public ClusterOptions kafkaVersion(String release) {
    return with("kafka-version", release);
  }

  /** A folder of TOPIC.jsonl files to begin with. */
  public ClusterOptions fixtures(Path folder) {
    return with("fixtures", folder.toString());
  }

  /** An archive to begin with. */
  public ClusterOptions snapshot(Path archive) {
    return with("snapshot", archive.toString());
  }

  /** Turns on SASL. */
  public ClusterOptions user(String name, String password) {
    return with("user", name + ":" + password);
  }

  /** Encrypts with a throwaway authority; see {@link Cluster#caFile}. */
  public ClusterOptions tls() {
    return args("--tls");
  }

  /** Shakes clients with the faults that this seed draws. */
  public ClusterOptions chaos(long seed) {
    return with("chaos", String.valueOf(seed));
  }

  /** Shakes clients with exactly these faults, as {@code minikafka run --shrink} prints them. */
  public ClusterOptions chaosFaults(String... faults) {
    return with("chaos-faults", faults);
  }

  /** Watches for the application's mistakes; see {@link Cluster#audit}. */
  public ClusterOptions audit() {
    return args("--audit");
  }

  /** Codes of the audit that do not count. */
  public ClusterOptions waive(String... codes) {
    return with("waive", codes);
  }

  /** Further flags of {@code minikafka serve}. */
  public ClusterOptions args(String... args) {
    flags.addAll(List.of(args));
    return this;
  }

  List<String> flags() {
    return List.copyOf(flags);
  }

  static List<String> flagsOf(Minikafka annotation) {
    var options = new ClusterOptions();
    var brokers = annotation.brokers() == Minikafka.UNSET ? annotation.count() : annotation.brokers();
    if (brokers != Minikafka.UNSET) {
      options.brokers(brokers);
    }
    if (annotation.partitions() != Minikafka.UNSET) {
      options.partitions(annotation.partitions());
    }
    for (var property : annotation.brokerProperties()) {
      options.brokerProperty(property);
    }
    if (annotation.tls()) {
      options.tls();
    }
    if (annotation.chaos() != Minikafka.UNSET) {
      options.chaos(annotation.chaos());
    }
    if (annotation.audit()) {
      options.audit();
    }
    return options.with("override", annotation.settings())
        .topics(annotation.topics())
        .kafkaVersion(annotation.kafkaVersion())
        .with("fixtures", annotation.fixtures())
        .with("snapshot", annotation.snapshot())
        .with("user", annotation.users())
        .chaosFaults(annotation.chaosFaults())
        .waive(annotation.waive())
        .args(annotation.args())
        .flags();
  }

  /** A throwaway cluster chooses its own listeners and folders, so only the port is taken from those keys. */
  private void brokerProperty(String property) {
    switch (property.split("=", 2)[0].strip()) {
      case "listeners" -> FIRST_PORT.matcher(property).results().limit(1).forEach(port -> with("port", port.group(1)));
      case "port", "advertised.listeners", "log.dir", "log.dirs" -> {}
      default -> with("override", property);
    }
  }

  private ClusterOptions with(String name, String... values) {
    for (var value : values) {
      if (!value.isEmpty()) {
        flags.add("--" + name + "=" + value);
      }
    }
    return this;
  }
}
