import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;

/** A Caffeine cache that was given neither a size nor an expiry. */
public class CaffeineWithoutLimit {
    static final LoadingCache<Long, float[]> cache = Caffeine.newBuilder().build(key -> new float[2000]);

    static void handle(long number) throws Exception {
        for (int i = 0; i < 4; i++) Service.sink = cache.get(4 * number + i);
    }

    public static void main(String[] args) throws Exception {
        Service.run(15, CaffeineWithoutLimit::handle);
    }
}
