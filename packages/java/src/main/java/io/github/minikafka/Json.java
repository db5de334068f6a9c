package io.github.minikafka;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonDeserializer;
import com.google.gson.JsonIOException;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializer;
import com.google.gson.TypeAdapter;
import com.google.gson.TypeAdapterFactory;
import com.google.gson.reflect.TypeToken;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonWriter;
import java.io.IOException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.temporal.TemporalAccessor;
import java.util.List;
import java.util.Map;

/** The JSON of the broker's API. The build moves Gson into this package's jar, so that users gain no dependency. */
final class Json {
  private static final JsonDeserializer<Instant> INSTANTS =
      (json, type, context) -> OffsetDateTime.parse(json.getAsString()).toInstant();
  private static final Gson GSON = new GsonBuilder()
      .registerTypeAdapter(Instant.class, INSTANTS)
      .registerTypeAdapterFactory(new EmptyCollections())
      .create();
  private static final JsonSerializer<TemporalAccessor> TIMES =
      (time, type, context) -> new JsonPrimitive(time.toString());
  private static final Gson VALUES = new GsonBuilder()
      .registerTypeHierarchyAdapter(TemporalAccessor.class, TIMES)
      .serializeNulls()
      .disableHtmlEscaping()
      .create();

  private Json() {}

  /** Writes a user's object. Dates and times become ISO 8601. */
  static String writeValue(Object value) {
    try {
      var text = VALUES.toJson(value);
      if (text.equals("null")) {
        throw new JsonIOException("it is an anonymous or a local class");
      }
      return text;
    } catch (JsonIOException failure) {
      throw new IllegalArgumentException("cannot write " + value.getClass() + " as JSON; send its text", failure);
    }
  }

  /** Reads an object into a record, whose components have the names of its fields. */
  static <T> T read(String text, Class<T> type) {
    return GSON.fromJson(text, type);
  }

  /** Leaves out a null in a map. */
  static String write(Map<String, Object> fields) {
    return GSON.toJson(fields);
  }

  /** Gives a record an empty list or map, and not null, where the broker has left one out. */
  private static final class EmptyCollections implements TypeAdapterFactory {
    @Override
    public <T> TypeAdapter<T> create(Gson gson, TypeToken<T> type) {
      if (!type.getRawType().isRecord()) {
        return null;
      }
      var usual = gson.getDelegateAdapter(this, type);
      return new TypeAdapter<T>() {
        @Override
        public T read(JsonReader in) {
          var fields = JsonParser.parseReader(in).getAsJsonObject();
          fill(fields, type.getRawType());
          return usual.fromJsonTree(fields);
        }

        @Override
        public void write(JsonWriter out, T value) throws IOException {
          usual.write(out, value);
        }
      }.nullSafe();
    }

    private static void fill(JsonObject fields, Class<?> record) {
      fields.entrySet().removeIf(field -> field.getValue().isJsonNull());
      for (var component : record.getRecordComponents()) {
        if (component.getType() == List.class) {
          fields.asMap().putIfAbsent(component.getName(), new JsonArray());
        } else if (component.getType() == Map.class) {
          fields.asMap().putIfAbsent(component.getName(), new JsonObject());
        }
      }
    }
  }
}
