import com.google.common.collect.EvictingQueue;
import java.util.Queue;

/** The latest traces, in Guava's EvictingQueue. */
public class GuavaEvictingQueue {
    static final Queue<long[]> traces = EvictingQueue.create(2500);

    static void handle(long number) throws Exception {
        for (int i = 0; i < 5; i++) traces.add(new long[1200]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(12, GuavaEvictingQueue::handle);
    }
}
