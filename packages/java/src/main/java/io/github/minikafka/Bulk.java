package io.github.minikafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** The binary form in which records pass through the HTTP API: a line of JSON, and then the records. */
final class Bulk {
  static final String MEDIA_TYPE = "application/vnd.minikafka.records";

  private static final int HEAD_BYTES = 49;
  /** The line and the two schema ids, which are not used here. */
  private static final int UNUSED_BYTES = 12;
  private static final int HAS_PARTITION = 1;
  private static final int HAS_TIMESTAMP = 2;
  private static final int ABORTED = 4;
  private static final int UNCOMMITTED = 8;
  private static final int HAS_NOTES = 16;

  record Cursors(String next, String timedOut) {}

  private Bulk() {}

  static byte[] writeBody(Map<String, Object> options, List<KafkaRecord> records) {
    var body = new ByteArrayOutputStream();
    body.writeBytes((Json.write(options) + "\n").getBytes(UTF_8));
    records.forEach(record -> body.writeBytes(pack(record)));
    return body.toByteArray();
  }

  private static byte[] pack(KafkaRecord record) {
    var rest = new ByteArrayOutputStream();
    rest.writeBytes(orEmpty(record.key()));
    rest.writeBytes(orEmpty(record.value()));
    var headers = record.headers();
    for (var header : headers) {
      writeWithLength(rest, header.key() == null ? null : header.key().getBytes(UTF_8));
      writeWithLength(rest, header.value());
    }
    var flags = (record.partition() == null ? 0 : HAS_PARTITION) | (record.timestamp() == null ? 0 : HAS_TIMESTAMP);
    var size = HEAD_BYTES + rest.size();
    return ByteBuffer.allocate(size).putInt(size).put((byte) flags)
        .putInt(record.partition() == null ? 0 : record.partition())
        .putLong(record.timestamp() == null ? 0 : record.timestamp().toEpochMilli())
        .putLong(0).put(new byte[UNUSED_BYTES])
        .putInt(lengthOf(record.key())).putInt(lengthOf(record.value())).putInt(headers.size())
        .put(rest.toByteArray()).array();
  }

  private static void writeWithLength(ByteArrayOutputStream out, byte[] data) {
    out.writeBytes(ByteBuffer.allocate(Integer.BYTES).putInt(lengthOf(data)).array());
    out.writeBytes(orEmpty(data));
  }

  private static int lengthOf(byte[] data) {
    return data == null ? -1 : data.length;
  }

  private static byte[] orEmpty(byte[] data) {
    return data == null ? new byte[0] : data;
  }

  /** Adds a page's records to a list. */
  static Cursors readPage(byte[] page, List<KafkaRecord> into) {
    var lineEnd = 0;
    while (page[lineEnd] != '\n') {
      lineEnd++;
    }
    var in = ByteBuffer.wrap(page).position(lineEnd + 1);
    while (in.hasRemaining()) {
      into.add(unpack(in));
    }
    return Json.read(new String(page, 0, lineEnd, UTF_8), Cursors.class);
  }

  private static KafkaRecord unpack(ByteBuffer in) {
    var end = in.position() + in.getInt();
    var flags = in.get();
    var partition = in.getInt();
    var timestamp = Instant.ofEpochMilli(in.getLong());
    var offset = in.getLong();
    in.position(in.position() + UNUSED_BYTES);
    var keyBytes = in.getInt();
    var valueBytes = in.getInt();
    var headerCount = in.getInt();
    var key = take(in, keyBytes);
    var record = KafkaRecord.of(take(in, valueBytes)).key(key).partition(partition).timestamp(timestamp);
    for (var i = 0; i < headerCount; i++) {
      record.header(nextText(in), take(in, in.getInt()));
    }
    var error = (flags & HAS_NOTES) == 0 ? null : decodeError(in);
    in.position(end);
    return record.read(offset, (flags & ABORTED) != 0, (flags & UNCOMMITTED) != 0, error);
  }

  private static String decodeError(ByteBuffer in) {
    nextText(in); // The Protobuf messages of the key and the value.
    nextText(in);
    var keyError = nextText(in);
    var valueError = nextText(in);
    var error = valueError.isEmpty() ? keyError : valueError;
    return error.isEmpty() ? null : error;
  }

  private static String nextText(ByteBuffer in) {
    return new String(take(in, in.getInt()), UTF_8);
  }

  private static byte[] take(ByteBuffer in, int length) {
    if (length < 0) {
      return null;
    }
    var data = new byte[length];
    in.get(data);
    return data;
  }
}
