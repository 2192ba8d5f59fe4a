import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.WeakHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * Allocates 40 KB every 10 ms, and nothing else. "backlog" queues that and takes half, "window" keeps the last 3 s, and
 * "weak" and "finalizable" let go at once. With a second argument it exits after 6 s and that many collections.
 */
public class Ticking {
    static final Queue<byte[]> queue = new ArrayDeque<>();
    static final Map<Object, byte[]> weak = new WeakHashMap<>();
    static volatile Object sink;

    static final class Finalizable {
        byte[] buffer = payload();

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() { buffer = null; }
    }

    static byte[] payload() { return new byte[40_000]; }

    static void tick(String way, long tick) {
        switch (way) {
            case "backlog": queue.add(payload()); if (tick % 2 == 0) queue.remove(); break;
            case "window": queue.add(payload()); if (queue.size() > 300) queue.remove(); break;
            case "weak": weak.put(new Object(), payload()); break;
            case "finalizable": sink = new Finalizable(); break;
            default: throw new IllegalArgumentException(way);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        int collectionsLeft = args.length > 1 ? Integer.parseInt(args[1]) : Integer.MAX_VALUE;
        for (int tick = 0; args[0].equals("window") && tick < 300; tick++) tick(args[0], tick);
        System.out.println("ready");
        WeakReference<Object> canary = new WeakReference<>(new Object());
        for (long tick = 0, due = System.nanoTime(); tick < 600 || collectionsLeft > 0; tick++) {
            if (canary.get() == null) {
                collectionsLeft--;
                canary = new WeakReference<>(new Object());
            }
            tick(args[0], tick);
            due += 10_000_000;
            LockSupport.parkNanos(due - System.nanoTime());
        }
        // The map lets go only when it is used, and the keys that a collection has cleared reach it a little later.
        Thread.sleep(300);
        weak.size();
    }
}
