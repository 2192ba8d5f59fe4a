import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;

/** Requests that wait in a priority queue for up to 15 s. */
public class Timeouts {
    static final Random random = new Random();
    static final Queue<long[]> waiting = new PriorityQueue<>((a, b) -> Long.compare(a[0], b[0]));

    static void handle(long number) throws Exception {
        for (int i = 0; i < 10; i++) {
            long[] request = new long[600];
            request[0] = number + random.nextInt(750);
            waiting.add(request);
        }
        while (!waiting.isEmpty() && waiting.peek()[0] <= number) waiting.remove();
    }

    public static void main(String[] args) throws Exception {
        Service.run(20, Timeouts::handle);
    }
}
