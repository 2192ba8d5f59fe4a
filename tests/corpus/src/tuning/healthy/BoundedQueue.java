import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** A full queue that sheds its oldest message. */
public class BoundedQueue {
    static final BlockingQueue<byte[]> queue = new ArrayBlockingQueue<>(6000);

    static void handle(long number) throws Exception {
        for (int i = 0; i < 10; i++) {
            if (queue.remainingCapacity() == 0) queue.remove();
            queue.add(new byte[4000]);
        }
    }

    public static void main(String[] args) throws Exception {
        Service.run(15, BoundedQueue::handle);
    }
}
