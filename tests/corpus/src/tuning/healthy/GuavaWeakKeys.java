import com.google.common.cache.CacheBuilder;
import java.util.Map;

/** A Guava cache with weak keys, each of which is in use for 2 s. */
public class GuavaWeakKeys {
    static final Object[] inUse = new Object[100];
    static final Map<Object, byte[]> cache = CacheBuilder.newBuilder().weakKeys().<Object, byte[]>build().asMap();

    static void handle(long number) throws Exception {
        Object key = inUse[(int) (number % inUse.length)] = new Object();
        cache.put(key, new byte[30_000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(4, GuavaWeakKeys::handle);
    }
}
