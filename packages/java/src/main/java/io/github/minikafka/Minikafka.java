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
 * Under Spring and Quarkus, the application is pointed at it.
 */
@Documented
@Inherited
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(MinikafkaExtension.class)
public @interface Minikafka {
  /** The value of a number that was not given. */
  int UNSET = -1;

  /** The number of nodes: one by default, or as many as the snapshot has. */
  int brokers() default UNSET;

  /** Each is NAME[:PARTITIONS[:RF[:KEY=VALUE...]]]. */
  String[] topics() default {};

  /** The partitions of a topic that does not give their number. */
  int partitions() default UNSET;

  /** Keys of server.properties, each as KEY=VALUE. */
  String[] settings() default {};

  /** Offers only the APIs and features of this release, such as "3.6". */
  String kafkaVersion() default "";

  /** A folder of TOPIC.jsonl files, which every test begins with. */
  String fixtures() default "";

  /** An archive, which every test begins with. */
  String snapshot() default "";

  /** Each is NAME:PASSWORD. They turn on SASL. */
  String[] users() default {};

  /** Encrypts with a throwaway authority; see {@link Cluster#caFile}. */
  boolean tls() default false;

  /** Shakes clients. Each test draws its faults from this seed and its own name. */
  long chaos() default UNSET;

  /** Shakes clients with exactly these faults, as {@code minikafka run --shrink} prints them. */
  String[] chaosFaults() default {};

  /** Fails a test in which the application makes a mistake, such as a duplicate write. */
  boolean audit() default false;

  /** Codes of the audit that do not count. */
  String[] waive() default {};

  /** Further flags of {@code minikafka serve}. */
  String[] args() default {};

  /** What to reset between tests. */
  Reset reset() default Reset.DEFAULT;

  /** What {@code @EmbeddedKafka} calls {@link #brokers}. */
  int count() default UNSET;

  /** What {@code @EmbeddedKafka} calls {@link #settings}. Of listeners only the port counts, and no folder does. */
  String[] brokerProperties() default {};

  /** Under Spring, one more property that gets the broker's address. */
  String bootstrapServersProperty() default "spring.kafka.bootstrap-servers";

  /** What to reset between tests. */
  enum Reset {
    /** AUTO, unless a class around the test has the same broker and says otherwise. */
    DEFAULT,
    /** ALL, unless an application outlives the tests. Then what it uses is kept and emptied, once it has caught up. */
    AUTO,
    /** Topics, groups, faults and time. */
    ALL,
    /** Records and faults. Offsets go on counting, so clients that stay connected carry on. */
    RECORDS,
    NOTHING
  }
}
