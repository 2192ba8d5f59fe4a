import java.util.ArrayDeque;
import java.util.LinkedList;
import java.util.List;
import java.util.Queue;

/** Keeps 1 MB/s while a cache of 80 MB drains three times as fast. */
public class LeakBesideShrinkingCache {
    static final List<Object> kept = new LinkedList<>();
    static final Queue<byte[]> cache = new ArrayDeque<>();

    static void handle(long number) throws Exception {
        if (Service.recordedSeconds() > 0) cache.poll();
        for (int i = 0; i < 10; i++) kept.add(new byte[2000]);
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 1350; i++) cache.add(new byte[60_000]);
        Service.run(0, LeakBesideShrinkingCache::handle);
    }
}
