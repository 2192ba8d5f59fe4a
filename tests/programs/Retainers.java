import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/**
 * A steady service, in which only leak() keeps growing, by 8 KiB a tick. "serve TICKS" runs that many ticks of 1 ms.
 * "warm" fills the cache that evicts and the queue. Its argument is "leaky" or "sound".
 */
public class Retainers {
    static final int PAYLOAD_BYTES = 1024 - 16;
    static final int PER_TICK = 8;
    static final Random random = new Random(1);
    static final Object[] leaked = new Object[1 << 17];
    static final Object[] cache = new Object[8_000];
    static final Object[] evicting = new Object[4_000];
    static final Object[] queue = new Object[8_000];
    static int step;
    static volatile Object sink;

    static void leak() { leaked[step] = new byte[PAYLOAD_BYTES]; }
    static void fillCache() { if (step < cache.length) cache[step] = new byte[PAYLOAD_BYTES]; }
    static void evictAtRandom() { evicting[random.nextInt(evicting.length)] = new byte[PAYLOAD_BYTES]; }
    static void liveForAWhile() { queue[step % queue.length] = new byte[PAYLOAD_BYTES]; }
    static void churn() { for (int i = 0; i < 8; i++) sink = new byte[PAYLOAD_BYTES]; }

    static void warm() {
        for (Object[] slots : new Object[][] {evicting, queue}) Arrays.setAll(slots, slot -> new byte[PAYLOAD_BYTES]);
    }

    static void serve(int ticks, boolean leaky) {
        long start = System.nanoTime();
        for (int tick = 0; tick < ticks; tick++) {
            for (int i = 0; i < PER_TICK; i++, step++) {
                if (leaky) leak();
                fillCache();
                evictAtRandom();
                liveForAWhile();
                churn();
            }
            LockSupport.parkNanos(start + (tick + 1) * 1_000_000L - System.nanoTime());
        }
    }

    public static void main(String[] args) throws Exception {
        new Commands()
            .action("warm", arguments -> warm())
            .action("serve", arguments -> serve(Integer.parseInt(arguments[0]), args[0].equals("leaky")))
            .serve();
    }
}
