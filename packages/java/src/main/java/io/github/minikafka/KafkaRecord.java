package io.github.minikafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** One message. Build one with {@code KafkaRecord.of("tea").key("7")}. A null value is a tombstone. */
public final class KafkaRecord {
  /** A header of a record. Its value may be null. */
  public record Header(String key, byte[] value) {}

  private final byte[] value;
  private final List<Header> headers = new ArrayList<>();
  private boolean isJson;
  private byte[] key;
  private Instant timestamp;
  private Integer partition;
  private long offset = -1;
  private boolean aborted;
  private boolean uncommitted;
  private String decodeError;

  private KafkaRecord(byte[] value) {
    this.value = value;
  }

  public static KafkaRecord of(byte[] value) {
    return new KafkaRecord(value);
  }

  public static KafkaRecord of(String value) {
    return of(bytes(value));
  }

  /** A Map, a List or a record is sent as JSON, or by the topic's schema if it has one. */
  public static KafkaRecord of(Object value) {
    if (value == null || value instanceof byte[]) {
      return of((byte[]) value);
    }
    if (value instanceof CharSequence text) {
      return of(text.toString());
    }
    var record = of(Json.writeValue(value));
    record.isJson = true;
    return record;
  }

  /** A record with no value, which deletes its key from a compacted topic. */
  public static KafkaRecord tombstone(String key) {
    return new KafkaRecord(null).key(key);
  }

  public KafkaRecord key(byte[] key) {
    this.key = key;
    return this;
  }

  public KafkaRecord key(String key) {
    return key(bytes(key));
  }

  public KafkaRecord header(String name, byte[] value) {
    headers.add(new Header(name, value));
    return this;
  }

  public KafkaRecord header(String name, String value) {
    return header(name, bytes(value));
  }

  public KafkaRecord timestamp(Instant timestamp) {
    this.timestamp = timestamp;
    return this;
  }

  public KafkaRecord partition(int partition) {
    this.partition = partition;
    return this;
  }

  public byte[] value() {
    return value;
  }

  public byte[] key() {
    return key;
  }

  /** The value as UTF-8, or null. */
  public String text() {
    return value == null ? null : new String(value, UTF_8);
  }

  /** The key as UTF-8, or null. */
  public String keyText() {
    return key == null ? null : new String(key, UTF_8);
  }

  public List<Header> headers() {
    return List.copyOf(headers);
  }

  public Instant timestamp() {
    return timestamp;
  }

  public Integer partition() {
    return partition;
  }

  /** It is -1 unless the record was read. */
  public long offset() {
    return offset;
  }

  /** Whether its transaction was rolled back. */
  public boolean aborted() {
    return aborted;
  }

  /** Whether its transaction is still open. */
  public boolean uncommitted() {
    return uncommitted;
  }

  /** Why {@link Selection#decode} left the value or the key as it is, or null. */
  public String decodeError() {
    return decodeError;
  }

  @Override
  public String toString() {
    return keyText() + "=" + text();
  }

  boolean isJson() {
    return isJson;
  }

  /** Adds what only a record that was read has. */
  KafkaRecord read(long offset, boolean aborted, boolean uncommitted, String decodeError) {
    this.offset = offset;
    this.aborted = aborted;
    this.uncommitted = uncommitted;
    this.decodeError = decodeError;
    return this;
  }

  private static byte[] bytes(String text) {
    return text == null ? null : text.getBytes(UTF_8);
  }
}
