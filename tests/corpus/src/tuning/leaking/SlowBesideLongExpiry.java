import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;

/** Keeps 800 KB/s beside a cache of 60 MB whose entries outlive the recording. */
public class SlowBesideLongExpiry {
    static final List<Object> kept = new LinkedList<>();
    static final Map<Long, byte[]> cache = Caffeine.newBuilder().ticker(Service::nanos)
        .expireAfterWrite(Duration.ofSeconds(25)).<Long, byte[]>build().asMap();

    static void handle(long number) throws Exception {
        cache.put(number, new byte[48_000]);
        for (int i = 0; i < 8; i++) kept.add(new int[500]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(28, SlowBesideLongExpiry::handle);
    }
}
