package io.github.minikafka;

/** The broker has refused, cannot be reached, or has waited in vain. The message says why. */
public final class MinikafkaException extends RuntimeException {
  private static final long serialVersionUID = 1;
  static final int TIMEOUT = 408;

  private final int status;

  MinikafkaException(String message, int status) {
    super(message);
    this.status = status;
  }

  MinikafkaException(String message, Exception cause) {
    super(message + ": " + cause, cause);
    this.status = 0;
    if (cause instanceof InterruptedException) {
      Thread.currentThread().interrupt();
    }
  }

  /** That of HTTP: 408 if a wait has run out, and 0 if there was no answer. */
  public int status() {
    return status;
  }
}
