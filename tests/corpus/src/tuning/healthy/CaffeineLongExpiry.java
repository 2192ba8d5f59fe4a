import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.Map;

/** A Caffeine cache whose entries outlive the recording. */
public class CaffeineLongExpiry {
    static final Map<Long, byte[]> cache = Caffeine.newBuilder().ticker(Service::nanos)
        .expireAfterWrite(Duration.ofSeconds(30)).<Long, byte[]>build().asMap();

    static void handle(long number) throws Exception {
        cache.put(number, new byte[40_000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(35, CaffeineLongExpiry::handle);
    }
}
