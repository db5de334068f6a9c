package example;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Objects;

/** Calls the HTTP API of the broker that {@code minikafka run} started. */
final class Minikafka {
  private static final String URL = Objects.requireNonNull(System.getenv("MINIKAFKA_HTTP"),
      "start the tests with: minikafka run --topic orders -- mvn test");
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  private Minikafka() {}

  /** Returns once clients can see the verb's effect. */
  static void call(String method, String path, String json) throws IOException, InterruptedException {
    var request = HttpRequest.newBuilder(URI.create(URL + path))
        .header("Content-Type", "application/json")
        .method(method, HttpRequest.BodyPublishers.ofString(json))
        .build();
    var response = HTTP.send(request, HttpResponse.BodyHandlers.ofString());
    if (response.statusCode() != 200) {
      throw new IOException(response.body());
    }
  }
}
