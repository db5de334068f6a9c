package io.github.minikafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.regex.Pattern;

/** A broker that serves. It ends, and removes its folder, when this JVM does, however that happens. */
final class BrokerProcess {
  /** Names the folder by which {@code minikafka run} gives a broker its options, and takes its results. */
  static final String RUN = "MINIKAFKA_RUN";
  /** The broker gets only these variables, so that the application's KAFKA_* and proxy settings cannot change it. */
  private static final List<String> INHERITED = List.of("TMPDIR", "TMP", "TEMP", "SystemRoot", "USERPROFILE", RUN);
  private static final List<String> FIXED = List.of("serve", "--ephemeral", "--port=0", "--http=127.0.0.1:0",
      "--log-level=warn", "--exit-with-stdin", "--schema-registry");
  private static final Pattern FIELD = Pattern.compile(" (\\w+)=(.*?)(?= \\w+=|$)"); // A path may hold spaces.
  private static final int LOG_LINES = 200;

  /** The fields of the ready line. */
  final Map<String, String> ready = new HashMap<>();
  private final Deque<String> log = new ConcurrentLinkedDeque<>();
  private final Process process;

  BrokerProcess(List<String> flags, Map<String, String> environment) throws IOException, InterruptedException {
    var command = new ArrayList<>(List.of(Binary.path().toString()));
    command.addAll(FIXED);
    command.addAll(flags);
    var builder = new ProcessBuilder(command);
    builder.environment().keySet().removeIf(name -> INHERITED.stream().noneMatch(name::equalsIgnoreCase));
    builder.environment().putAll(environment);
    process = builder.start();
    var reader = new Thread(this::readLog, "minikafka-log");
    reader.setDaemon(true);
    reader.start();
    var line = process.inputReader(UTF_8).readLine();
    if (line == null || !line.startsWith("ready ")) {
      close();
      reader.join();
      throw new MinikafkaException("the broker could not start:\n" + log(), 0);
    }
    FIELD.matcher(line).results().forEach(field -> ready.put(field.group(1), field.group(2)));
  }

  private void readLog() {
    try (var lines = process.errorReader(UTF_8)) {
      for (String line; (line = lines.readLine()) != null; ) {
        if (log.add(line) && log.size() > LOG_LINES) {
          log.removeFirst();
        }
      }
    } catch (IOException failure) {
      log.add(failure.toString());
    }
  }

  /** The broker's latest warnings and errors. */
  String log() {
    return String.join("\n", log);
  }

  boolean isAlive() {
    return process.isAlive();
  }

  void close() throws IOException, InterruptedException {
    process.getOutputStream().close();
    process.waitFor();
  }
}
