import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** A thread that wakes each millisecond, from this class's first use, and so notices every pause. */
final class Heartbeat {
    private static final AtomicLong longestGapNs = new AtomicLong();

    static {
        Thread thread = new Thread(Heartbeat::beat, "heartbeat");
        thread.setDaemon(true);
        thread.start();
    }

    private static void beat() {
        for (long lastNs = System.nanoTime();;) {
            LockSupport.parkNanos(1_000_000);
            long nowNs = System.nanoTime();
            longestGapNs.accumulateAndGet(nowNs - lastNs, Math::max);
            lastNs = nowNs;
        }
    }

    /** The longest time between two beats since the last call. */
    static long takeLongestGapNs() { return longestGapNs.getAndSet(0); }
}
