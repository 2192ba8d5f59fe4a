import java.util.HashMap;
import java.util.Map;

/** Sessions that are never removed, at 2 MB/s. */
public class SteadyMap {
    static final Map<Long, byte[]> sessions = new HashMap<>();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 10; i++) sessions.put(10 * number + i, new byte[4000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(10, SteadyMap::handle);
    }
}
