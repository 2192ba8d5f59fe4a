import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Pooled threads that replace or remove their thread-local context. */
public class ThreadLocalsRemoved {
    static final ExecutorService pool = Executors.newFixedThreadPool(8);
    static final ThreadLocal<byte[]> context = new ThreadLocal<>();

    static void handle(long number) throws Exception {
        pool.submit(() -> {
            context.set(new byte[100_000]);
            if (number % 3 == 0) context.remove();
        }).get();
    }

    public static void main(String[] args) throws Exception {
        Service.run(3, ThreadLocalsRemoved::handle);
    }
}
