import static java.lang.Integer.parseInt;

import java.util.ArrayList;
import java.util.List;

/**
 * "run THREADS DEPTH KIB": each virtual thread goes DEPTH frames down, parks, and then allocates KIB. With "run-unparked"
 * it never parks, and with "run-returned" it parks before it goes down.
 */
public class VirtualThreads {
    static volatile Object sink;
    static volatile boolean parksAtTop, parksAtBottom;

    static void allocate(int kib) {
        for (int i = 0; i < kib; i++) sink = new byte[Leaky.PAYLOAD_BYTES];
    }

    static void descend(int depth, int kib) throws InterruptedException {
        if (depth > 1) {
            descend(depth - 1, kib);
        } else {
            if (parksAtBottom) Thread.sleep(1);
            allocate(kib);
        }
    }

    static void run(String[] words, boolean atTop, boolean atBottom) throws InterruptedException {
        int count = parseInt(words[0]), depth = parseInt(words[1]), kib = parseInt(words[2]);
        parksAtTop = atTop;
        parksAtBottom = atBottom;
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            threads.add(Thread.ofVirtual().name("virtual").start(() -> {
                try {
                    if (parksAtTop) Thread.sleep(1);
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
            .action("run", words -> run(words, false, true))
            .action("run-unparked", words -> run(words, false, false))
            .action("run-returned", words -> run(words, true, false))
            .serve();
    }
}
