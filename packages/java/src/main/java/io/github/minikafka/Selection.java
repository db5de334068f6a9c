package io.github.minikafka;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Which records to read, such as {@code Selection.all().key("7").count(2).timeout(ofSeconds(10))}. */
public final class Selection {
  private final List<String> headers = new ArrayList<>();
  final Map<String, Object> fields = Api.fields("encoding", "binary", "header", headers);

  private Selection() {}

  public static Selection all() {
    return new Selection();
  }

  public Selection header(String name, String value) {
    headers.add(name + "=" + value);
    return this;
  }

  /** At most this many. */
  public Selection count(int count) {
    return with("max", count);
  }

  /** Waits this long for count records, or for one, and throws if fewer come. */
  public Selection timeout(Duration timeout) {
    return with("timeout", Api.text(timeout));
  }

  public Selection key(String key) {
    return with("key", key);
  }

  public Selection key(byte[] key) {
    return with("key", key);
  }

  /** Only those whose value holds this text. */
  public Selection contains(String text) {
    return with("contains", text);
  }

  /** Leaves out aborted records, and stops at an open transaction. */
  public Selection committed() {
    return with("committed", true);
  }

  public Selection partition(int partition) {
    return with("partition", partition);
  }

  public Selection offset(long offset) {
    return with("offset", offset);
  }

  /** The newest this many that match. */
  public Selection last(int count) {
    return with("last", count);
  }

  /** Only those that are no older than this. */
  public Selection since(Duration age) {
    return with("since", Api.text(age));
  }

  /** Only those that are written from now on. */
  public Selection fromEnd() {
    return with("fromEnd", true);
  }

  /** One order across partitions. */
  public Selection byTime() {
    return with("byTime", true);
  }

  /** Turns keys and values that name a schema into JSON, before they are matched. */
  public Selection decode() {
    return with("decode", true);
  }

  private Selection with(String name, Object value) {
    fields.put(name, value);
    return this;
  }
}
