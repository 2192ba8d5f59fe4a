import com.google.common.base.Ticker;
import com.google.common.cache.CacheBuilder;
import java.time.Duration;
import java.util.Map;

/** A Guava cache whose entries live for 5 s. */
public class GuavaShortExpiry {
    static final Ticker ticker = new Ticker() {
        @Override
        public long read() { return Service.nanos(); }
    };
    static final Map<Long, String> cache =
        CacheBuilder.newBuilder().ticker(ticker).expireAfterWrite(Duration.ofSeconds(5)).<Long, String>build().asMap();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 10; i++) cache.put(10 * number + i, "page ".repeat(1000));
    }

    public static void main(String[] args) throws Exception {
        Service.run(10, GuavaShortExpiry::handle);
    }
}
