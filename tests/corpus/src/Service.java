import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.concurrent.locks.LockSupport;

/** Runs a program's request 50 times a second, beside 10 MB/s of other garbage, until stdin ends. */
final class Service {
    static final int PER_SECOND = 50;
    private static final long PERIOD_NS = 1_000_000_000L / PER_SECOND;
    private static volatile long requests;
    private static volatile long firstRecorded = Long.MAX_VALUE;
    static volatile Object sink;

    interface Request {
        void handle(long number) throws Exception;
    }

    private Service() {}

    /** A clock for caches, which runs fast during the warm-up. */
    static long nanos() { return requests * PERIOD_NS; }

    /** Since the line on stdin that says that the recording has begun; 0 before it. */
    static double recordedSeconds() { return Math.max(0, requests - firstRecorded) / (double) PER_SECOND; }

    /** The warm-up does the requests of that many seconds at once. */
    static void run(int warmSeconds, Request request) throws Exception {
        for (; requests < warmSeconds * PER_SECOND; requests++) request.handle(requests);
        Thread listener = new Thread(() -> {
            new BufferedReader(new InputStreamReader(System.in)).lines().forEach(line -> firstRecorded = requests);
            Runtime.getRuntime().halt(0);
        });
        listener.start();
        System.out.println("ready");
        for (long due = System.nanoTime(); ; requests++) {
            request.handle(requests);
            otherWork();
            due += PERIOD_NS;
            LockSupport.parkNanos(due - System.nanoTime());
        }
    }

    private static void otherWork() {
        for (int i = 0; i < 100; i++) sink = new byte[2000];
    }
}
