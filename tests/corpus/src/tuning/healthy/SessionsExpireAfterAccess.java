import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.Map;
import java.util.Random;

/** Caffeine sessions that are used for a while and expire 12 s later. */
public class SessionsExpireAfterAccess {
    static final Random random = new Random();
    static final Map<Long, byte[]> sessions = Caffeine.newBuilder().ticker(Service::nanos)
        .expireAfterAccess(Duration.ofSeconds(12)).<Long, byte[]>build().asMap();

    static void handle(long number) throws Exception {
        sessions.put(number, new byte[30_000]);
        Service.sink = sessions.get(number - random.nextInt(400));
    }

    public static void main(String[] args) throws Exception {
        Service.run(40, SessionsExpireAfterAccess::handle);
    }
}
