package io.github.minikafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Collection;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Calls of the broker's HTTP API. It uses no proxy, whatever the system properties say. */
record Api(String url, String token) {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).version(HttpClient.Version.HTTP_1_1).build();

  record Failure(String error) {}

  /** Makes a map of names and values, which take turns. */
  static Map<String, Object> fields(Object... namesAndValues) {
    var fields = new LinkedHashMap<String, Object>();
    for (var i = 0; i < namesAndValues.length; i += 2) {
      fields.put((String) namesAndValues[i], namesAndValues[i + 1]);
    }
    return fields;
  }

  static String text(Duration duration) {
    return duration == null ? null : Math.max(duration.toNanos(), 1) + "ns";
  }

  /** Fills the route's {…} with names. The fields that are not null are its query, or its body if it takes one. */
  <T> T call(Class<T> type, String route, Map<String, Object> fields, Object... names) {
    var inQuery = route.startsWith("GET ") || route.startsWith("DELETE ");
    var body = inQuery ? BodyPublishers.noBody() : BodyPublishers.ofString(Json.write(fields));
    return Json.read(new String(exchange(route, inQuery ? fields : Map.of(), body, null, names), UTF_8), type);
  }

  /** Returns the whole answer. The media type of the body may be null. */
  byte[] exchange(String route, Map<String, Object> query, BodyPublisher body, String mediaType, Object... names) {
    try (var answer = send(route, query, body, mediaType, names)) {
      return answer.readAllBytes();
    } catch (IOException | InterruptedException failure) {
      throw new MinikafkaException("the broker at " + url + " does not answer", failure);
    }
  }

  InputStream open(String route, Map<String, Object> query, BodyPublisher body, Object... names)
      throws IOException, InterruptedException {
    return send(route, query, body, null, names);
  }

  private InputStream send(String route, Map<String, Object> query, BodyPublisher body, String mediaType, Object[] names)
      throws IOException, InterruptedException {
    var path = route.split(" ")[1];
    for (var name : names) {
      path = path.replaceFirst("\\{\\w+}", escape(name));
    }
    var parameters = new StringJoiner("&", "?", "");
    query.forEach((name, value) -> {
      var values = value instanceof Collection<?> many ? many : value == null ? List.of() : List.of(value);
      values.forEach(one -> parameters.add(name + "=" + escape(one)));
    });
    var request = HttpRequest.newBuilder(URI.create(url + path + parameters)).method(route.split(" ")[0], body);
    if (mediaType != null) {
      request.header("Content-Type", mediaType);
    }
    if (!token.isEmpty()) {
      request.header("Authorization", "Bearer " + token);
    }
    var answer = HTTP.send(request.build(), BodyHandlers.ofInputStream());
    if (answer.statusCode() == 200) {
      return answer.body();
    }
    try (var failure = answer.body()) {
      var text = new String(failure.readAllBytes(), UTF_8);
      var message = text.startsWith("{") ? Json.read(text, Failure.class).error() : text;
      throw new MinikafkaException(message, answer.statusCode());
    }
  }

  /** Escapes every byte, so that no name is taken for a step of a path, such as "..". */
  private static String escape(Object value) {
    var bytes = value instanceof byte[] raw ? raw : value.toString().getBytes(UTF_8);
    return HexFormat.of().withPrefix("%").formatHex(bytes);
  }
}
