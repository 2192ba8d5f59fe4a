import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.Map;
import java.util.Random;

/** A full Caffeine cache under random keys. */
public class CaffeineSizeLimit {
    static final Random random = new Random();
    static final Map<Integer, byte[]> cache =
        Caffeine.newBuilder().maximumSize(4000).<Integer, byte[]>build().asMap();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 6; i++) cache.computeIfAbsent(random.nextInt(20_000), key -> new byte[10_000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(60, CaffeineSizeLimit::handle);
    }
}
