import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Cancelled tasks that stay in a scheduled executor until they are due. */
public class CancelledTimeouts {
    static final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1);

    static void handle(long number) throws Exception {
        for (int i = 0; i < 250; i++) timer.schedule(() -> {}, 1, TimeUnit.DAYS).cancel(false);
    }

    public static void main(String[] args) throws Exception {
        timer.schedule(() -> {}, 1, TimeUnit.HOURS);
        Service.run(2, CancelledTimeouts::handle);
    }
}
