import java.util.ArrayList;
import java.util.List;

/** A unit is 10 ms of a small leak under 1 GB/s of garbage. The argument is the KiB that it keeps: 1 is 100 KB/s. */
public class Trickle {
    static final long UNIT_NS = 10_000_000;
    static final List<Object> kept = new ArrayList<>(1 << 18);
    static volatile Object sink;
    static long dueNs;

    static void churn() { sink = new byte[1008]; }
    static void leak() { kept.add(new byte[1008]); }

    static void unit(int keptKib) throws InterruptedException {
        // It catches up after a pause, but not after a wait for a command.
        dueNs = Math.max(dueNs, System.nanoTime() - 10 * UNIT_NS) + UNIT_NS;
        for (int i = 0; i < 10_000; i++) churn();
        for (int i = 0; i < keptKib; i++) leak();
        Thread.sleep(Math.max(0, dueNs - System.nanoTime()) / 1_000_000);
    }

    public static void main(String[] args) throws Exception {
        int keptKib = Integer.parseInt(args[0]);
        dueNs = System.nanoTime();
        Units.serve(1, () -> unit(keptKib));
    }
}
