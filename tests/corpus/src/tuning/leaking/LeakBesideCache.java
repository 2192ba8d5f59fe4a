import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;

/** Keeps 1.5 MB/s beside a full cache with twice that turnover. */
public class LeakBesideCache {
    static final List<Object> kept = new LinkedList<>();
    static final Map<Long, byte[]> cache = Caffeine.newBuilder().ticker(Service::nanos)
        .expireAfterWrite(Duration.ofSeconds(10)).<Long, byte[]>build().asMap();

    static void handle(long number) throws Exception {
        cache.put(number, new byte[60_000]);
        for (int i = 0; i < 10; i++) kept.add(new byte[3000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(12, LeakBesideCache::handle);
    }
}
