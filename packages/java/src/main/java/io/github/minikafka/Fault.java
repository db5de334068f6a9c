package io.github.minikafka;

import java.time.Duration;
import java.util.Map;

/** Makes clients' requests fail, wait or vanish, such as {@code Fault.on("Produce").dropResponse().count(1)}. */
public final class Fault {
  final Map<String, Object> fields = Api.fields();

  private Fault() {}

  /** Names the API as Kafka does. */
  public static Fault on(String api) {
    return new Fault().with("api", api);
  }

  /** Answers with an error, such as NOT_LEADER_OR_FOLLOWER, in place of the work. */
  public Fault error(String name) {
    return with("error", name);
  }

  public Fault delay(Duration delay) {
    return with("delay", Api.text(delay));
  }

  /** Closes the connection in place of the work. */
  public Fault dropRequest() {
    return with("drop", "request");
  }

  /** Does the work, and then closes the connection. */
  public Fault dropResponse() {
    return with("drop", "response");
  }

  /** Hits only this many requests. */
  public Fault count(int count) {
    return with("count", count);
  }

  public Fault node(int id) {
    return with("node", id);
  }

  public Fault topic(String topic) {
    return with("topic", topic);
  }

  public Fault partition(int partition) {
    return with("partition", partition);
  }

  public Fault group(String group) {
    return with("group", group);
  }

  public Fault clientId(String clientId) {
    return with("clientId", clientId);
  }

  private Fault with(String name, Object value) {
    fields.put(name, value);
    return this;
  }
}
