import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Stops for good in the constructor of a virtual thread, where that inherits a thread-local. */
public class UnfinishedThread {
    static final List<long[]> kept = new ArrayList<>();
    static final CountDownLatch stopped = new CountDownLatch(1);
    static final InheritableThreadLocal<String> context = new InheritableThreadLocal<>() {
        @Override
        protected String childValue(String value) {
            stopped.countDown();
            while (true) LockSupport.park();
        }
    };

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 1000; i++) kept.add(new long[1000]);
        new Commands()
            .action("begin", words -> {
                Thread.ofPlatform().daemon().start(() -> {
                    context.set("request");
                    Thread.startVirtualThread(() -> {});
                });
                stopped.await();
            })
            .serve();
    }
}
