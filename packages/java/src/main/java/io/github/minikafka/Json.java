package io.github.minikafka;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** As much JSON as the broker's API needs, so that the package brings no library. It trusts what it reads. */
final class Json {
  private final String text;
  private int at;

  private Json(String text) {
    this.text = text;
  }

  /** Reads an object into a record, whose components have the names of its fields. */
  static <T> T read(String text, Class<T> type) {
    return type.cast(bind(new Json(text).value(), type));
  }

  /** Writes maps, collections, numbers and booleans as they are, and all else as text. A null in a map is left out. */
  static String write(Object value) {
    if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream().filter(field -> field.getValue() != null)
          .map(field -> write(field.getKey()) + ":" + write(field.getValue()))
          .collect(Collectors.joining(",", "{", "}"));
    }
    if (value instanceof Collection<?> items) {
      return items.stream().map(Json::write).collect(Collectors.joining(",", "[", "]"));
    }
    if (value instanceof Number || value instanceof Boolean) {
      return value.toString();
    }
    var quoted = new StringBuilder("\"");
    for (var c : value.toString().toCharArray()) {
      if (c < ' ' || c == '"' || c == '\\') {
        quoted.append("\\u%04x".formatted((int) c));
      } else {
        quoted.append(c);
      }
    }
    return quoted.append('"').toString();
  }

  private char peek() {
    while (" \t\r\n,:".indexOf(text.charAt(at)) >= 0) {
      at++;
    }
    return text.charAt(at);
  }

  private Object value() {
    var first = peek();
    if (first == '"') {
      return string();
    }
    if (first == '{' || first == '[') {
      var fields = new LinkedHashMap<Object, Object>();
      for (at++; peek() != '}' && peek() != ']'; ) {
        fields.put(first == '{' ? value() : fields.size(), value());
      }
      at++;
      return first == '{' ? fields : new ArrayList<>(fields.values());
    }
    var from = at;
    while (" \t\r\n,]}".indexOf(text.charAt(at)) < 0) {
      at++;
    }
    return switch (first) {
      case 'n' -> null;
      case 't', 'f' -> first == 't';
      default -> new BigDecimal(text.substring(from, at));
    };
  }

  private String string() {
    var out = new StringBuilder();
    for (at++; text.charAt(at) != '"'; at++) {
      out.append(text.charAt(at) == '\\' ? escaped() : text.charAt(at));
    }
    at++;
    return out.toString();
  }

  private char escaped() {
    var letter = text.charAt(++at);
    if (letter == 'u') {
      at += 4;
      return (char) Integer.parseInt(text, at - 3, at + 1, 16);
    }
    var control = "bfnrt".indexOf(letter);
    return control < 0 ? letter : "\b\f\n\r\t".charAt(control);
  }

  /** A missing list or map is empty, a missing number is 0 unless it may be null, and a missing boolean is false. */
  private static Object bind(Object value, Type type) {
    if (type instanceof ParameterizedType generic) {
      var element = generic.getActualTypeArguments()[generic.getActualTypeArguments().length - 1];
      if (generic.getRawType() == List.class) {
        return value == null ? List.of() : ((List<?>) value).stream().map(item -> bind(item, element)).toList();
      }
      var map = new LinkedHashMap<Object, Object>();
      if (value != null) {
        ((Map<?, ?>) value).forEach((key, item) -> map.put(key, bind(item, element)));
      }
      return map;
    }
    var target = (Class<?>) type;
    if (target == boolean.class) {
      return Boolean.TRUE.equals(value);
    }
    if (value == null) {
      return target.isPrimitive() ? bind(BigDecimal.ZERO, target) : null;
    }
    if (value instanceof BigDecimal number) {
      return target == int.class || target == Integer.class ? (Object) number.intValue()
          : target == long.class || target == Long.class ? (Object) number.longValue() : (Object) number.doubleValue();
    }
    if (target == Instant.class) {
      return OffsetDateTime.parse((String) value).toInstant();
    }
    return target.isRecord() ? construct(target, (Map<?, ?>) value) : value;
  }

  private static Object construct(Class<?> type, Map<?, ?> fields) {
    var components = type.getRecordComponents();
    try {
      return type.getDeclaredConstructor(Stream.of(components).map(RecordComponent::getType).toArray(Class<?>[]::new))
          .newInstance(Stream.of(components).map(c -> bind(fields.get(c.getName()), c.getGenericType())).toArray());
    } catch (ReflectiveOperationException failure) {
      throw new MinikafkaException("cannot read the broker's answer as " + type.getSimpleName(), failure);
    }
  }
}
