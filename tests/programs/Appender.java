import java.util.concurrent.locks.LockSupport;

/** From "start" on, appends 2 MB/s to one StringBuilder, for the milliseconds given. It doubles at 0.75, 1.5, 3 and 6 s. */
public class Appender {
    static final StringBuilder log = new StringBuilder(750_000);
    static final String LINE = "x".repeat(2000);
    static volatile Object sink;

    static void run(long lastMs) {
        for (long start = System.nanoTime(); ; LockSupport.parkNanos(5_000_000)) {
            long dueMs = Math.min((System.nanoTime() - start) / 1_000_000, lastMs);
            while (log.length() < dueMs * LINE.length()) log.append(LINE);
            for (int i = 0; i < 10; i++) sink = new byte[10_000];
        }
    }

    public static void main(String[] args) throws Exception {
        Thread appender = new Thread(() -> run(Long.parseLong(args[0])));
        appender.setDaemon(true);
        new Commands().action("start", arguments -> appender.start()).serve();
    }
}
