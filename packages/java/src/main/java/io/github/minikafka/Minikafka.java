package io.github.minikafka;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Gives a test class a broker. A test, a constructor or a lifecycle method gets it as a {@link Cluster} parameter.
 * Under Spring it is also a bean, and {@code spring.kafka.bootstrap-servers} is set.
 */
@Documented
@Inherited
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(MinikafkaExtension.class)
public @interface Minikafka {
  /** The number of nodes: one by default, or as many as the snapshot has. */
  int brokers() default 0;

  /** Each is NAME[:PARTITIONS[:RF[:KEY=VALUE...]]]. */
  String[] topics() default {};

  /** The partitions of a topic that does not give their number. */
  int partitions() default 0;

  /** Keys of server.properties, each as KEY=VALUE. */
  String[] settings() default {};

  /** A folder of TOPIC.jsonl files, which every test begins with. */
  String fixtures() default "";

  /** An archive, which every test begins with. */
  String snapshot() default "";

  /** Each is NAME:PASSWORD. They turn on SASL. */
  String[] users() default {};

  /** Encrypts with a throwaway authority; see {@link Cluster#caFile}. */
  boolean tls() default false;

  /** Further flags of {@code minikafka serve}. */
  String[] args() default {};

  /** What to reset between tests. */
  Reset reset() default Reset.DEFAULT;

  /** What to reset between tests. */
  enum Reset {
    /** RECORDS under Spring, whose listeners stay connected, and otherwise ALL. */
    DEFAULT,
    /** Topics, groups, faults and time. */
    ALL,
    /** Records and faults. Offsets go on counting, so clients that stay connected carry on. */
    RECORDS,
    NOTHING
  }
}
