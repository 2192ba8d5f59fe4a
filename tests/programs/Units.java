import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicLong;

/** "run N" has each thread do a unit of work N times, and answers "ALLOCATED_BYTES ELAPSED_NS". */
final class Units {
    interface Unit {
        void run() throws Exception;
    }

    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    static void serve(int threads, Unit unit) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            System.exit(1);
        });
        new Commands().query("run", arguments -> run(threads, Integer.parseInt(arguments[0]), unit)).serve();
    }

    private static String run(int threads, int units, Unit unit) throws InterruptedException {
        AtomicLong allocatedBytes = new AtomicLong();
        Thread[] workers = new Thread[threads];
        long startNs = System.nanoTime();
        for (int i = 0; i < threads; i++) {
            workers[i] = new Thread("worker-" + i) {
                @Override
                public void run() {
                    try {
                        for (int done = 0; done < units; done++) unit.run();
                    } catch (Exception e) {
                        throw new IllegalStateException(e);
                    }
                    allocatedBytes.addAndGet(THREADS.getThreadAllocatedBytes(getId()));
                }
            };
            workers[i].start();
        }
        for (Thread worker : workers) worker.join();
        return allocatedBytes + " " + (System.nanoTime() - startNs);
    }
}
