import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps objects in the way that its argument names, beside other garbage. "start" begins 600 ticks of 2 ms. The
 * weak map stays in use after them, as a service's does.
 */
public class Keepers {
    static final int TICKS = 600;
    static final List<Object> kept = new ArrayList<>();
    static final Map<Object, Object> weak = new WeakHashMap<>();
    static Object[] cache;
    static volatile Object sink;

    static final class Finalizable {
        byte[] buffer = payload();

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() { buffer = null; }
    }

    static byte[] payload() { return new byte[50_000]; }

    static void tick(String way, int tick) {
        switch (way) {
            case "expiring": cache[tick] = payload(); break;
            case "window": cache[tick % 150] = payload(); break;
            case "shrinking": cache[tick] = null; if (tick % 3 == 0) kept.add(payload()); break;
            case "weak": synchronized (weak) { weak.put(new Object(), payload()); } break;
            case "finalizable": sink = new Finalizable(); break;
            case "steps": for (int i = 0; tick % 200 == 20 && i < 200; i++) kept.add(payload()); break;
            case "steady": kept.add(payload()); break;
            case "stopped": if (tick < 400) kept.add(payload()); break;
            default: throw new IllegalArgumentException(way);
        }
        for (int i = 0; i < 10; i++) sink = new byte[10_000];
    }

    public static void main(String[] args) throws Exception {
        cache = new Object[TICKS + 200];
        Arrays.setAll(cache, slot -> payload());
        Thread user = new Thread(() -> {
            for (; ; LockSupport.parkNanos(2_000_000)) {
                synchronized (weak) { weak.size(); }
            }
        });
        user.setDaemon(true);
        user.start();
        new Commands().action("litter", arguments -> {
            for (int i = 0; i < TICKS; i++) sink = new Finalizable();
        }).action("start", arguments -> {
            for (int tick = 0; tick < TICKS; tick++) {
                tick(args[0], tick);
                LockSupport.parkNanos(2_000_000);
            }
        }).serve();
    }
}
