import java.util.concurrent.TimeUnit;
import rx.Scheduler;
import rx.schedulers.Schedulers;

/** Delayed tasks of RxJava that are cancelled at once. */
public class RxCancelledTasks {
    static final Scheduler.Worker worker = Schedulers.computation().createWorker();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 300; i++) worker.schedule(() -> {}, 1, TimeUnit.DAYS).unsubscribe();
    }

    public static void main(String[] args) throws Exception {
        Service.run(2, RxCancelledTasks::handle);
    }
}
