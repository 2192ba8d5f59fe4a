import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Threads that own a TLAB from the start. With "keep KIB", each of them keeps that much. */
public class Pool {
    static final int THREADS = 32;
    static final List<Object> kept = new ArrayList<>(1 << 16);

    static void keep(List<ExecutorService> workers, int kib) throws Exception {
        for (ExecutorService worker : workers) {
            worker.submit(() -> {
                for (int i = 0; i < kib; i++) kept.add(new byte[Leaky.PAYLOAD_BYTES]);
            }).get();
        }
    }

    public static void main(String[] args) throws Exception {
        List<ExecutorService> workers = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) workers.add(Executors.newSingleThreadExecutor());
        keep(workers, 1);
        new Commands().action("keep", arguments -> keep(workers, Integer.parseInt(arguments[0]))).serve();
        workers.forEach(ExecutorService::shutdown);
    }
}
