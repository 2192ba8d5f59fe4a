import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;

/** A full LinkedHashMap that drops its least recently used entry. */
public class LruMap {
    static final Random random = new Random();
    static final Map<Integer, long[]> cache = new LinkedHashMap<>(16, 0.75f, true);

    static void handle(long number) throws Exception {
        for (int i = 0; i < 20; i++) {
            cache.computeIfAbsent(random.nextInt(50_000), key -> new long[250]);
            if (cache.size() > 24_000) cache.remove(cache.keySet().iterator().next());
        }
    }

    public static void main(String[] args) throws Exception {
        Service.run(80, LruMap::handle);
    }
}
