import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Produces idempotently, consumes in a group, and commits its offsets in a transaction. It builds on 2.8 and later. */
public class JavaClient {
    static final int RECORDS = 200;

    public static void main(String[] args) throws Exception {
        String topic = args[1];
        Map<String, Object> config = new HashMap<>(Map.of("bootstrap.servers", args[0], "compression.type", args[2],
            "enable.idempotence", true, "group.id", topic, "auto.offset.reset", "earliest",
            "enable.auto.commit", false, "isolation.level", "read_committed"));
        try (KafkaProducer<String, String> producer = producer(config)) {
            for (int i = 0; i < RECORDS; i++) {
                producer.send(new ProducerRecord<>(topic, "k" + i, "v" + i));
            }
        }

        config.put("transactional.id", topic);
        try (KafkaProducer<String, String> producer = producer(config);
             KafkaConsumer<String, String> consumer =
                 new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer());
             Admin admin = Admin.create(config)) {
            consumer.subscribe(List.of(topic));
            Map<TopicPartition, OffsetAndMetadata> positions = new HashMap<>();
            for (int read = 0; read < RECORDS; ) {
                for (ConsumerRecord<String, String> r : consumer.poll(Duration.ofSeconds(1))) {
                    System.out.println(r.key() + "=" + r.value());
                    positions.put(new TopicPartition(topic, r.partition()), new OffsetAndMetadata(r.offset() + 1));
                    read++;
                }
            }
            producer.initTransactions();
            producer.beginTransaction();
            producer.sendOffsetsToTransaction(positions, consumer.groupMetadata());
            producer.commitTransaction();
            if (!consumer.committed(positions.keySet()).equals(positions)) {
                throw new AssertionError("the committed offsets are not " + positions);
            }
            int members = admin.describeConsumerGroups(List.of(topic)).all().get().get(topic).members().size();
            if (members != 1) {
                throw new AssertionError("the group has " + members + " members");
            }
        }
    }

    static KafkaProducer<String, String> producer(Map<String, Object> config) {
        return new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
    }
}
