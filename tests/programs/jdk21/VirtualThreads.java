import static java.lang.Integer.parseInt;

import java.util.ArrayList;
import java.util.List;

/** "run THREADS DEPTH KIB": each virtual thread goes DEPTH frames down, parks, and then allocates KIB. */
public class VirtualThreads {
    static volatile Object sink;

    static void allocate(int kib) {
        for (int i = 0; i < kib; i++) sink = new byte[Leaky.PAYLOAD_BYTES];
    }

    static void descend(int depth, int kib) throws InterruptedException {
        if (depth > 1) {
            descend(depth - 1, kib);
        } else {
            Thread.sleep(1);
            allocate(kib);
        }
    }

    static void run(int count, int depth, int kib) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            threads.add(Thread.ofVirtual().name("virtual").start(() -> {
                try {
                    descend(depth, kib);
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            }));
        }
        for (Thread thread : threads) thread.join();
    }

    public static void main(String[] args) throws Exception {
        new Commands()
            .action("run", words -> run(parseInt(words[0]), parseInt(words[1]), parseInt(words[2])))
            .serve();
    }
}
