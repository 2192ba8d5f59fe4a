import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.Map;

/** A Caffeine cache with weak values, which nothing else holds. */
public class CaffeineWeakValues {
    static final Map<Long, int[]> cache = Caffeine.newBuilder().weakValues().<Long, int[]>build().asMap();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 3; i++) cache.put(3 * number + i, new int[4000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(4, CaffeineWeakValues::handle);
    }
}
