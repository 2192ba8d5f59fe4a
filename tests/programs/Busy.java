import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/** Always allocates, collects, and starts and ends threads. "exit MS" calls System.exit(42) after that delay. */
public class Busy {
    static final Object[] recent = new Object[4096];

    static void allocate() {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        for (int i = 0; i < 1000; i++) recent[random.nextInt(recent.length)] = new byte[random.nextInt(4096)];
        recent[0] = new byte[1 << 20];
        LockSupport.parkNanos(5_000_000);
    }

    static void forever(Commands.Action action) {
        Thread thread = new Thread(() -> {
            try {
                while (true) action.run(null);
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws Exception {
        forever(none -> allocate());
        forever(none -> {
            Thread brief = new Thread(Busy::allocate, "brief");
            brief.start();
            brief.join();
        });
        forever(none -> {
            Thread.sleep(200);
            System.gc();
        });
        new Commands()
            .action("exit", words -> {
                Thread.sleep(Integer.parseInt(words[0]));
                System.exit(42);
            })
            .serve();
    }
}
