import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;

/** An executor with an unbounded queue, whose thread does two tasks in five. */
public class SlowConsumer {
    static final ExecutorService worker = Executors.newSingleThreadExecutor();
    static final Semaphore capacity = new Semaphore(0);

    static void handle(long number) throws Exception {
        for (int i = 0; i < 5; i++) {
            byte[] body = new byte[14_000];
            worker.execute(() -> {
                capacity.acquireUninterruptibly();
                Service.sink = body;
            });
        }
        capacity.release(2);
    }

    public static void main(String[] args) throws Exception {
        Service.run(3, SlowConsumer::handle);
    }
}
