import static java.lang.Integer.parseInt;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** "work READ_MIB WRITE_MIB": four new readers and four new writers keep that much between them. */
public class Pools {
    static final List<Object> kept = Collections.synchronizedList(new ArrayList<>());
    static int round;

    static void read(int kib) {
        for (int i = 0; i < kib / 2; i++) kept.add(new byte[Leaky.PAYLOAD_BYTES]);
        for (int i = 0; i < kib / 2; i++) kept.add(new byte[Leaky.PAYLOAD_BYTES]);
    }

    static void write(int kib) {
        for (int i = 0; i < kib; i++) kept.add(new byte[Leaky.PAYLOAD_BYTES]);
    }

    static void work(int readMib, int writeMib) throws InterruptedException {
        round++;
        List<Thread> threads = new ArrayList<>();
        for (int i = 8; i < 12; i++) {
            threads.add(new Thread(() -> read(readMib * 256), "reader-" + round + "-thread-" + i));
            threads.add(new Thread(() -> write(writeMib * 256), "writer-" + round * i));
        }
        for (Thread thread : threads) thread.start();
        for (Thread thread : threads) thread.join();
    }

    public static void main(String[] args) throws Exception {
        new Commands().action("work", words -> work(parseInt(words[0]), parseInt(words[1]))).serve();
    }
}
