import java.util.ArrayDeque;
import java.util.Queue;

/** A queue that gets 12 MB every 6 s, and is empty again 4 s later. */
public class BurstyQueue {
    static final Queue<byte[]> queue = new ArrayDeque<>();

    static void handle(long number) throws Exception {
        for (int i = 0; number % 300 == 0 && i < 2000; i++) queue.add(new byte[6000]);
        for (int i = 0; i < 10; i++) queue.poll();
    }

    public static void main(String[] args) throws Exception {
        Service.run(8, BurstyQueue::handle);
    }
}
