import java.io.StringReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Time;

/** A Kafka broker, with a producer in the same JVM. */
public class KafkaBroker {
    static KafkaProducer<byte[], byte[]> producer;

    static String freeAddress() throws Exception {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
            return "127.0.0.1:" + socket.getLocalPort();
        }
    }

    static void handle(long number) throws Exception {
        if (number % 5 == 0) producer.send(new ProducerRecord<>("events", new byte[10_000])).get();
    }

    /** Returns the broker's address. */
    static String start() throws Exception {
        String broker = freeAddress(), controller = freeAddress();
        String settings = String.join("\n", "process.roles=broker,controller", "node.id=1", "log.dirs=kafka",
            "listeners=PLAINTEXT://" + broker + ",CONTROLLER://" + controller, "controller.listener.names=CONTROLLER",
            "controller.quorum.voters=1@" + controller, "log.cleaner.dedupe.buffer.size=8388608");
        Files.writeString(Path.of("kafka.properties"), settings);
        StorageTool.execute(new String[] {"format", "-c", "kafka.properties", "--cluster-id=" + Uuid.randomUuid()},
            System.err);
        Properties properties = new Properties();
        properties.load(new StringReader(settings));
        new KafkaRaftServer(KafkaConfig.fromProps(properties), Time.SYSTEM).startup();
        producer = new KafkaProducer<>(Map.of("bootstrap.servers", broker), new ByteArraySerializer(),
            new ByteArraySerializer());
        return broker;
    }

    public static void main(String[] args) throws Exception {
        start();
        Service.run(10, KafkaBroker::handle);
    }
}
