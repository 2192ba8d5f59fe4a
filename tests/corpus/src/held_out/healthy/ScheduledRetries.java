import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Tasks that wait 4 s in a scheduled executor, and then run. */
public class ScheduledRetries {
    static final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    static void handle(long number) throws Exception {
        byte[] message = new byte[40_000];
        timer.schedule(() -> Service.sink = message, 4, TimeUnit.SECONDS);
    }

    public static void main(String[] args) throws Exception {
        Service.run(4, ScheduledRetries::handle);
    }
}
