import static java.lang.Integer.parseInt;

import java.io.RandomAccessFile;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;

/** Takes known amounts of memory outside the Java heap, at once or at a steady pace. */
public class Footprint {
    static final List<Object> kept = new ArrayList<>();
    static final List<Long> blocks = new ArrayList<>();
    static volatile Object sink;

    static Object unsafe(String name, Object... arguments) throws Exception {
        Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        field.setAccessible(true);
        for (Method method : field.getType().getMethods()) {
            if (method.getName().equals(name) && method.getParameterCount() == arguments.length) {
                return method.invoke(field.get(null), arguments);
            }
        }
        throw new NoSuchMethodException(name);
    }

    static void malloc(int count, long bytes, boolean touches) throws Exception {
        for (int i = 0; i < count; i++) {
            blocks.add((Long) unsafe("allocateMemory", bytes));
            if (touches) unsafe("setMemory", blocks.get(blocks.size() - 1), bytes, (byte) 1);
        }
    }

    static void startThread() {
        Executors.newFixedThreadPool(1).execute(() -> {});
    }

    static void makeLoader(boolean keeps) throws Exception {
        Loaders.Loader loader = new Loaders.Loader();
        sink = loader.generate();
        if (keeps) kept.add(loader);
    }

    /** A hundred times a second, beside garbage in the heap. */
    static void repeat(Commands.Action step) {
        Thread thread = new Thread(() -> {
            try {
                while (true) {
                    step.run(null);
                    for (int i = 0; i < 256; i++) sink = new byte[1024];
                    Thread.sleep(10);
                }
            } catch (Exception error) {
                throw new IllegalStateException(error);
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws Exception {
        new Commands()
            .action("direct", words -> kept.add(ByteBuffer.allocateDirect(parseInt(words[0]) << 20)))
            // malloc COUNT KIB [untouched]
            .action("malloc", words -> malloc(parseInt(words[0]), parseInt(words[1]) << 10, words.length == 2))
            .action("free-every-other", words -> {
                for (int i = 0; i < blocks.size(); i += 2) unsafe("freeMemory", blocks.get(i));
                blocks.clear();
            })
            .action("map", words -> {
                try (RandomAccessFile file = new RandomAccessFile("mapped", "rw")) {
                    kept.add(file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, parseInt(words[0]) << 20).load());
                }
            })
            .action("threads", words -> {
                for (int i = parseInt(words[0]); i > 0; i--) startThread();
            })
            .action("loaders", words -> {
                for (int i = parseInt(words[0]); i > 0; i--) makeLoader(true);
            })
            .action("churn", words -> {
                for (int i = parseInt(words[0]) << 10; i > 0; i--) sink = new byte[1024];
            })
            .action("leak-direct", words -> repeat(none -> kept.add(ByteBuffer.allocateDirect(256 << 10))))
            .action("leak-malloc", words -> repeat(none -> malloc(4, 64 << 10, true)))
            .action("leak-threads", words -> repeat(none -> startThread()))
            .action("leak-loaders", words -> repeat(none -> makeLoader(true)))
            .action("drop-loaders", words -> repeat(none -> makeLoader(false)))
            .query("classes", words -> ManagementFactory.getClassLoadingMXBean().getLoadedClassCount())
            .query("direct-bytes", words -> ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .filter(pool -> pool.getName().equals("direct")).findAny().orElseThrow().getMemoryUsed())
            .serve();
        System.exit(0);
    }
}
