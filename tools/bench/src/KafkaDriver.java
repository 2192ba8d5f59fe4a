import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** A unit sends 200 records to the corpus's broker, five at a time, and reads them back. The clients share its JVM. */
public class KafkaDriver {
    static final int RECORDS_PER_UNIT = 200;
    static final TopicPartition EVENTS = new TopicPartition("events", 0);

    public static void main(String[] args) throws Exception {
        KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
            Map.of("bootstrap.servers", KafkaBroker.start(), "auto.offset.reset", "earliest"),
            new ByteArrayDeserializer(), new ByteArrayDeserializer());
        consumer.assign(List.of(EVENTS));
        Units.serve(1, () -> {
            for (int sent = 1; sent <= RECORDS_PER_UNIT; sent++) {
                KafkaBroker.producer.send(new ProducerRecord<>(EVENTS.topic(), new byte[200]));
                if (sent % 5 == 0) KafkaBroker.producer.flush();
            }
            for (int read = 0; read < RECORDS_PER_UNIT;) read += consumer.poll(Duration.ofSeconds(1)).count();
        });
        System.exit(0);
    }
}
