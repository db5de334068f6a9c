package io.github.minikafka;

import java.io.IOException;
import java.net.JarURLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Locale;

/** The minikafka program, from the jar for this platform. It is unpacked once, into the user's cache. */
final class Binary {
  private Binary() {}

  static Path path() throws IOException {
    var system = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    var os = system.startsWith("windows") ? "windows" : system.startsWith("mac") ? "osx" : system;
    var arch = System.getProperty("os.arch").replace("amd64", "x86_64").replace("aarch64", "aarch_64");
    var name = os.equals("windows") ? "minikafka.exe" : "minikafka";
    var resource = Binary.class.getResource("/minikafka-bin/" + os + "-" + arch + "/" + name);
    if (resource == null) {
      throw new IOException("this build of io.github.minikafka:minikafka has no binary for " + os + "-" + arch
          + "; build it with packages/build --all");
    }
    var entry = (JarURLConnection) resource.openConnection();
    var path = cache().resolve(Long.toHexString(entry.getJarEntry().getCrc())).resolve(name);
    if (!Files.exists(path)) {
      var partial = Files.createTempFile(Files.createDirectories(path.getParent()), name, ".partial");
      try (var program = entry.getInputStream()) {
        Files.copy(program, partial, StandardCopyOption.REPLACE_EXISTING);
        partial.toFile().setExecutable(true);
        Files.move(partial, path, StandardCopyOption.ATOMIC_MOVE);
      } catch (IOException failure) {
        Files.deleteIfExists(partial);
        if (!Files.exists(path)) { // Another process may have been quicker.
          throw failure;
        }
      }
    }
    return path;
  }

  private static Path cache() {
    var inHome = Path.of(System.getProperty("user.home"), ".cache", "minikafka");
    return Path.of(System.getProperty("minikafka.cache", inHome.toString()));
  }
}
