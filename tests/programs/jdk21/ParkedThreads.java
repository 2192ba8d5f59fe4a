import static java.lang.Integer.parseInt;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/** Virtual threads that were parked before a recording began, and short ones whose switches are timed. */
public class ParkedThreads {
    static final List<Thread> threads = new ArrayList<>();
    static final Semaphore alarm = new Semaphore(0);

    static void descend(int depth, int kib) {
        if (depth > 1) {
            descend(depth - 1, kib);
        } else {
            alarm.acquireUninterruptibly();
            VirtualThreads.allocate(kib);
        }
    }

    static void park(int count, int depth, int kib) throws InterruptedException {
        for (int i = 0; i < count; i++) threads.add(Thread.startVirtualThread(() -> descend(depth, kib)));
        while (alarm.getQueueLength() < count) Thread.sleep(1);
    }

    static volatile Request escape;

    static final class Request {
        long answers;
    }

    static void hold(CountDownLatch holding) {
        Request request = new Request();
        escape = request;  // or the compiler would do without the object
        escape = null;
        holding.countDown();
        while (true) answer(request);
    }

    static void answer(Request request) {
        LockSupport.park();
        request.answers++;
    }

    static void wake() throws InterruptedException {
        alarm.release(threads.size());
        for (Thread thread : threads) thread.join();
    }

    /** Each thread yields once and ends. */
    static long timeBriefThreadsNs(int thousands) throws InterruptedException {
        long startNs = System.nanoTime();
        for (int i = 0; i < thousands; i++) {
            CountDownLatch ended = new CountDownLatch(1000);
            for (int j = 0; j < 1000; j++) {
                Thread.startVirtualThread(() -> {
                    Thread.yield();
                    ended.countDown();
                });
            }
            ended.await();
        }
        return System.nanoTime() - startNs;
    }

    public static void main(String[] args) throws Exception {
        new Commands()
            .action("park", words -> park(parseInt(words[0]), parseInt(words[1]), parseInt(words[2])))
            .action("hold", words -> {
                CountDownLatch holding = new CountDownLatch(parseInt(words[0]));
                for (long i = holding.getCount(); i > 0; i--) Thread.startVirtualThread(() -> hold(holding));
                holding.await();
            })
            .action("wake", words -> wake())
            .query("time-brief", words -> timeBriefThreadsNs(parseInt(words[0])))
            .serve();
    }
}
