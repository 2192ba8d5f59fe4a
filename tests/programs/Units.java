import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.concurrent.CyclicBarrier;

/**
 * "run N" has each worker do a unit of work N times, and answers "ALLOCATED_BYTES THREADS_CPU_NS ELAPSED_NS". The first
 * two are of all Java threads. The workers start with the first run, and stay.
 */
final class Units {
    interface Unit {
        void run() throws Exception;
    }

    interface Batch {
        void run(int units) throws Exception;
    }

    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    private final int workers;
    private final Unit unit;
    private final CyclicBarrier gate;
    private boolean started;
    private int units;

    private Units(int workers, Unit unit) {
        this.workers = workers;
        this.unit = unit;
        gate = new CyclicBarrier(workers + 1);
    }

    static void serve(int workers, Unit unit) throws Exception {
        serve(new Units(workers, unit)::run);
    }

    /** For a program that has threads of its own. */
    static void serve(Batch batch) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            System.exit(1);
        });
        new Commands().query("run", arguments -> measure(batch, Integer.parseInt(arguments[0]))).serve();
    }

    private static long sum(long[] values) { return Arrays.stream(values).filter(value -> value > 0).sum(); }

    private static long allocatedBytes() { return sum(THREADS.getThreadAllocatedBytes(THREADS.getAllThreadIds())); }

    private static long cpuNs() { return sum(THREADS.getThreadCpuTime(THREADS.getAllThreadIds())); }

    private static String measure(Batch batch, int units) throws Exception {
        long bytesBefore = allocatedBytes(), cpuBeforeNs = cpuNs(), startNs = System.nanoTime();
        batch.run(units);
        long elapsedNs = System.nanoTime() - startNs, cpuNs = cpuNs() - cpuBeforeNs;
        return (allocatedBytes() - bytesBefore) + " " + cpuNs + " " + elapsedNs;
    }

    private void run(int units) throws Exception {
        for (int i = 0; i < workers && !started; i++) new Worker(i).start();
        started = true;
        this.units = units;
        gate.await();
        gate.await();
    }

    private final class Worker extends Thread {
        Worker(int number) {
            super("worker-" + number);
            setDaemon(true);
        }

        @Override
        public void run() {
            try {
                while (true) {
                    gate.await();
                    for (int done = 0; done < units; done++) unit.run();
                    gate.await();
                }
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
    }
}
