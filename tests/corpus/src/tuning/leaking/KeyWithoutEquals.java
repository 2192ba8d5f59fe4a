import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A cache that never hits, because its keys lack equals. */
public class KeyWithoutEquals {
    static final Map<Key, long[]> cache = new ConcurrentHashMap<>();

    static final class Key {
        final int id;

        Key(int id) { this.id = id; }
    }

    static void handle(long number) throws Exception {
        for (int i = 0; i < 50; i++) cache.computeIfAbsent(new Key(i), key -> new long[60]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(20, KeyWithoutEquals::handle);
    }
}
