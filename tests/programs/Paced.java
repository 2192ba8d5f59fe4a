import java.util.concurrent.SynchronousQueue;

/** Allocates exact numbers of objects, at a chosen pace or on a thread that is older than any recording. */
public class Paced {
    static final class Entity {
        long value;
    }

    static volatile Object sink;
    static final SynchronousQueue<Integer> orders = new SynchronousQueue<>();

    static void entities(int count) { for (int i = 0; i < count; i++) sink = new Entity(); }
    static void slow() { sink = new byte[1008]; }
    static void fast() { sink = new byte[1008]; }

    /** Returns the bytes that it allocated. */
    static long paced(Runnable site, long mibPerSecond, long seconds) throws InterruptedException {
        long start = System.nanoTime();
        long kib = 0;
        for (long elapsed = 0; elapsed < seconds * 1_000_000_000; elapsed = System.nanoTime() - start) {
            for (long due = mibPerSecond * 1024 * elapsed / 1_000_000_000; kib < due; kib++) site.run();
            Thread.sleep(2);
        }
        return kib * 1024;
    }

    static void work() {
        try {
            while (true) {
                entities(orders.take());
                orders.take();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    static void order(int count) throws InterruptedException {
        orders.put(count);
        orders.put(0);
    }

    public static void main(String[] args) throws Exception {
        Thread worker = new Thread(Paced::work, "worker");
        worker.setDaemon(true);
        worker.start();
        order(1);
        new Commands()
            .action("entities", arguments -> order(Integer.parseInt(arguments[0])))
            .query("slow", arguments -> paced(Paced::slow, 4, Long.parseLong(arguments[0])))
            .query("fast", arguments -> paced(Paced::fast, 400, Long.parseLong(arguments[0])))
            .action("spin", arguments -> {
                for (long end = System.nanoTime() + 1_000_000_000; System.nanoTime() < end; ) sink = hot(sink.hashCode());
            })
            .serve();
    }

    static long hot(long value) {
        for (int i = 0; i < 100_000; i++) value = value * 6364136223846793005L + (value >>> 7);
        return value;
    }
}
