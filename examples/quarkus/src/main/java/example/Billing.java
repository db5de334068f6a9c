package example;

import jakarta.enterprise.context.ApplicationScoped;
import org.eclipse.microprofile.reactive.messaging.Incoming;
import org.eclipse.microprofile.reactive.messaging.Outgoing;

@ApplicationScoped
public class Billing {
  @Incoming("orders")
  @Outgoing("invoices")
  String bill(String order) {
    return "for " + order;
  }
}
