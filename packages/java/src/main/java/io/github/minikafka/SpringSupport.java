package io.github.minikafka;

import static org.springframework.core.annotation.AnnotatedElementUtils.findMergedAnnotation;

import java.lang.reflect.Method;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.beans.factory.support.DefaultSingletonBeanRegistry;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.junit.jupiter.SpringExtension;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Gives each Spring context a cluster that lives as long as it does. Without Spring, this class is never loaded. */
final class SpringSupport implements ContextCustomizerFactory {
  @Override
  public ContextCustomizer createContextCustomizer(Class<?> test, List<ContextConfigurationAttributes> unused) {
    var options = optionsOf(test);
    return options == null ? null : new Customizer(options);
  }

  /** A nested class shares the context of the class around it, unless it needs a broker with other options. */
  private static Minikafka optionsOf(Class<?> test) {
    var own = findMergedAnnotation(test, Minikafka.class);
    var outer = ClassUtils.isInnerClass(test) ? optionsOf(test.getEnclosingClass()) : null;
    if (outer != null && (own == null || SharedCluster.unmet(ClusterOptions.flagsOf(outer), own).isEmpty())) {
      return outer;
    }
    return own == null ? optionsOfMethods(test) : own;
  }

  /** The application needs its broker before any method runs, even if only a method asks for one. */
  private static Minikafka optionsOfMethods(Class<?> test) {
    return Stream.of(ReflectionUtils.getUniqueDeclaredMethods(test))
        .sorted(Comparator.comparing(Method::getName))
        .map(method -> findMergedAnnotation(method, Minikafka.class))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  static SharedCluster sharedOf(ExtensionContext context) {
    return SpringExtension.getApplicationContext(context).getBean(SharedCluster.class);
  }

  /** Classes with equal options share a cached context, as a record is equal by its fields. */
  private record Customizer(Minikafka options) implements ContextCustomizer {
    @Override
    public void customizeContext(ConfigurableApplicationContext context, MergedContextConfiguration unused) {
      var environment = context.getEnvironment();
      var flags = ClusterOptions.flagsOf(options);
      var cluster = Cluster.launch(flags.stream().map(environment::resolvePlaceholders).toList());

      var properties = new HashMap<String, Object>();
      properties.put("spring.kafka.bootstrap-servers", cluster.bootstrap());
      properties.put("spring.kafka.properties.schema.registry.url", cluster.registryUrl());
      properties.put("spring.embedded.kafka.brokers", cluster.bootstrap());
      properties.put(options.bootstrapServersProperty(), cluster.bootstrap());
      environment.getPropertySources().addFirst(new MapPropertySource("minikafka", properties));

      var beans = (DefaultSingletonBeanRegistry) context.getBeanFactory();
      beans.registerSingleton("minikafka", cluster);
      var shared = new SharedCluster(flags, cluster, true, environment::resolvePlaceholders);
      beans.registerSingleton("minikafkaShared", shared);
      beans.registerDisposableBean("minikafka", cluster::close); // The first bean to come is the last to go.
      if (ClassUtils.isPresent(EmbeddedBroker.TYPE, null)) {
        beans.registerSingleton("embeddedKafka", EmbeddedBroker.of(cluster));
      }
    }
  }
}
