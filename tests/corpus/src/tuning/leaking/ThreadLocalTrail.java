import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Pooled threads whose thread-local list is never cleared. */
public class ThreadLocalTrail {
    static final ExecutorService pool = Executors.newFixedThreadPool(4);
    static final ThreadLocal<List<String>> trail = ThreadLocal.withInitial(ArrayList::new);

    static void handle(long number) throws Exception {
        pool.submit(() -> trail.get().add("step ".repeat(5000) + number)).get();
    }

    public static void main(String[] args) throws Exception {
        Service.run(8, ThreadLocalTrail::handle);
    }
}
