import com.google.common.cache.CacheBuilder;
import java.util.Map;
import java.util.Random;

/** A full Guava cache with values of many sizes. */
public class GuavaWeightLimit {
    static final Random random = new Random();
    static final Map<Long, byte[]> cache = CacheBuilder.newBuilder().maximumWeight(70 << 20)
        .weigher((Long key, byte[] value) -> value.length).build().asMap();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 3; i++) cache.put(3 * number + i, new byte[1 << 8 + random.nextInt(10)]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(40, GuavaWeightLimit::handle);
    }
}
