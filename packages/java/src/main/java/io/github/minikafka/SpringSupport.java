package io.github.minikafka;

import io.github.minikafka.MinikafkaExtension.Shared;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.beans.factory.support.DefaultSingletonBeanRegistry;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.TestContextAnnotationUtils;
import org.springframework.test.context.junit.jupiter.SpringExtension;

/** Gives each Spring context a cluster that lives as long as it does. Without Spring, this class is never loaded. */
final class SpringSupport implements ContextCustomizerFactory {
  @Override
  public ContextCustomizer createContextCustomizer(Class<?> test, List<ContextConfigurationAttributes> unused) {
    var options = TestContextAnnotationUtils.findMergedAnnotation(test, Minikafka.class);
    return options == null ? null : new Customizer(options);
  }

  static Shared sharedOf(ExtensionContext context) {
    return SpringExtension.getApplicationContext(context).getBean(Shared.class);
  }

  /** Classes with equal options share a cached context, as a record is equal by its fields. */
  private record Customizer(Minikafka options) implements ContextCustomizer {
    @Override
    public void customizeContext(ConfigurableApplicationContext context, MergedContextConfiguration unused) {
      var shared = new Shared(options, true);
      var cluster = shared.cluster;
      context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("minikafka", Map.of(
          "spring.kafka.bootstrap-servers", cluster.bootstrap(),
          "spring.kafka.properties.schema.registry.url", cluster.registryUrl(),
          "spring.embedded.kafka.brokers", cluster.bootstrap())));
      var beans = (DefaultSingletonBeanRegistry) context.getBeanFactory();
      beans.registerSingleton("minikafka", cluster);
      beans.registerSingleton("minikafkaShared", shared);
      beans.registerDisposableBean("minikafka", cluster::close);
    }
  }
}
