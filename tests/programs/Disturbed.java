import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Waits in many ways under load, and notes whatever Java code would notice of being stopped from outside. */
public class Disturbed {
    interface Step {
        void run() throws Exception;
    }

    static final long WAIT_MS = 40;
    static final Queue<String> oddities = new ConcurrentLinkedQueue<>();
    static final List<AtomicLong> steps = new ArrayList<>();
    static final AtomicInteger hangUps = new AtomicInteger();
    static final List<byte[]> kept = new ArrayList<>();
    static volatile Object sink;

    static void repeat(Step step) {
        AtomicLong count = new AtomicLong();
        steps.add(count);
        Thread thread = new Thread(() -> {
            try {
                for (;; count.incrementAndGet()) step.run();
            } catch (Throwable thrown) {
                oddities.add(thrown.toString());
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    static void repeatWait(String name, Step wait) {
        repeat(() -> {
            long startNs = System.nanoTime();
            wait.run();
            // The selector rounds to milliseconds each time that it resumes.
            if (System.nanoTime() - startNs < WAIT_MS * 500_000) oddities.add(name + " returned early");
        });
    }

    static void passThroughPipe() throws IOException {
        Pipe pipe = Pipe.open();
        ByteBuffer out = ByteBuffer.allocate(8), in = ByteBuffer.allocate(8);
        AtomicLong sent = new AtomicLong(), received = new AtomicLong();
        repeat(() -> {
            pipe.sink().write(out.clear().putLong(sent.incrementAndGet()).flip());
            Thread.sleep(1);
        });
        repeat(() -> {
            if (pipe.source().read(in.clear()) != 8 || in.getLong(0) != received.incrementAndGet()) oddities.add("pipe");
        });
    }

    static void countHangUps() throws Exception {
        Class<?> signal = Class.forName("sun.misc.Signal"), handler = Class.forName("sun.misc.SignalHandler");
        Object counter = Proxy.newProxyInstance(Disturbed.class.getClassLoader(), new Class<?>[] {handler},
                                                (proxy, method, arguments) -> hangUps.incrementAndGet());
        signal.getMethod("handle", signal, handler)
            .invoke(null, signal.getConstructor(String.class).newInstance("HUP"), counter);
    }

    /** Returns once every thread has taken another step. */
    static String progress() throws InterruptedException {
        long[] before = steps.stream().mapToLong(AtomicLong::get).toArray();
        for (int i = 0; i < before.length; i++) {
            while (steps.get(i).get() == before[i] && oddities.isEmpty()) Thread.sleep(1);
        }
        return oddities.isEmpty() ? "fine" : oddities.toString();
    }

    public static void main(String[] args) throws Exception {
        for (int kib = 0; kib < 32 << 10; kib++) kept.add(new byte[1008]);
        countHangUps();
        passThroughPipe();
        Selector selector = Selector.open();
        repeatWait("select", () -> selector.select(WAIT_MS));
        repeatWait("sleep", () -> Thread.sleep(WAIT_MS));
        repeat(() -> {
            for (int i = 0; i < 2000; i++) sink = new byte[1000];
            Thread brief = new Thread(() -> sink = new Object());
            brief.start();
            brief.join();
            Thread.sleep(1);
        });
        new Commands()
            .query("progress", arguments -> progress())
            .query("hang-ups", arguments -> hangUps.get())
            .serve();
    }
}
