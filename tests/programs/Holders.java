import java.io.InputStream;
import java.lang.ref.PhantomReference;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;

/** Leaks in known ways on command. Each leak's argument is in MiB, of arrays that take 1 KiB. */
public class Holders {
    static final int PAYLOAD_BYTES = 1024 - 16;

    interface Limits { int MOST = 1, LEAST = 0; }
    interface Timeouts extends Limits { int IDLE = 2; }
    static class Entity implements Limits { long id; Object owner; }

    static final class Session extends Entity implements Timeouts {
        final byte[] state = new byte[PAYLOAD_BYTES];
    }

    static final class Sessions implements Timeouts {
        static final Map<Integer, Session> byId = new HashMap<>();
    }

    static final class Listener {
        final byte[] view = new byte[PAYLOAD_BYTES];
    }

    static final class Bus {
        static final Bus INSTANCE = new Bus();
        final List<Listener> listeners = new CopyOnWriteArrayList<>();
    }

    /** Each is defined by a loader of its own, which only its instance keeps alive. */
    public static final class Plugin {
        static final byte[][] tables = new byte[1024][];
        static {
            for (int i = 0; i < tables.length; i++) tables[i] = new byte[PAYLOAD_BYTES];
        }
        public Plugin() {}
    }

    static final class PluginLoader extends ClassLoader {
        Object instantiate() throws Exception {
            try (InputStream in = Holders.class.getResourceAsStream("Holders$Plugin.class")) {
                byte[] code = in.readAllBytes();
                return defineClass("Holders$Plugin", code, 0, code.length).getConstructor().newInstance();
            }
        }
    }

    static final class Cached extends SoftReference<Object> implements Timeouts {
        Cached(Object referent) { super(referent); }
    }

    static final class Ping { Pong pong; byte[] load; }
    static final class Pong { Ping ping; }

    /** With its key, its map's node and its array, four objects. */
    static final class Row {
        final int[] cells = new int[2];
    }

    static final class Link { Link next; }

    /** Keeps the finalizer's thread busy for good, so that all after the first wait for it. */
    static final class Handle {
        final byte[] buffer = new byte[PAYLOAD_BYTES];

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() throws InterruptedException {
            new CountDownLatch(1).await();
        }
    }

    static final class Bean { Bean[] peers; Object cache; }

    static final ThreadLocal<List<byte[]>> perThread = ThreadLocal.withInitial(ArrayList::new);
    static final List<Object> plugins = new ArrayList<>(), weakly = new ArrayList<>(), blocks = new ArrayList<>();
    static final LinkedList<byte[]> backlog = new LinkedList<>();
    static final LinkedList<Row> queue = new LinkedList<>();
    static final Map<Long, Row> rows = new HashMap<>();
    static Ping rally;
    static final ClassValue<List<byte[]>> perClass = new ClassValue<>() {
        @Override
        protected List<byte[]> computeValue(Class<?> type) { return new ArrayList<>(); }
    };
    static List<byte[]> first, second;
    static Link links;
    static Bean context;
    static volatile Object sink;

    static void leakToMap(int unused) {
        Session session = new Session();
        weakly.add(new WeakReference<>(session));
        Sessions.byId.put(Sessions.byId.size(), session);
    }

    static void leakToThread(int unused) { perThread.get().add(new byte[PAYLOAD_BYTES]); }
    static void leakToList(int unused) { backlog.add(new byte[PAYLOAD_BYTES]); }
    static void cacheSoftly(int unused) { weakly.add(new Cached(new byte[PAYLOAD_BYTES])); }
    static void churn(int unused) { sink = new byte[PAYLOAD_BYTES]; }
    static void leakBlock() { blocks.add(new byte[8 << 20]); }

    static void leakToRally(int unused) {
        Ping ping = new Ping();
        ping.load = new byte[PAYLOAD_BYTES];
        ping.pong = new Pong();
        ping.pong.ping = rally;
        rally = ping;
    }

    static void holdInLocal(int kib, CountDownLatch filled) {
        List<byte[]> local = new ArrayList<>();
        for (int i = 0; i < kib; i++) local.add(new byte[PAYLOAD_BYTES]);
        filled.countDown();
        while (!local.isEmpty()) LockSupport.park();
    }

    static List<byte[]> payloads(int kib) {
        List<byte[]> list = new ArrayList<>();
        for (int i = 0; i < kib; i++) list.add(new byte[PAYLOAD_BYTES]);
        return list;
    }

    /** Runs compiled code without a pause, with pointers into its own list and into the map of sessions. */
    static void spinWithLocal(int kib, CountDownLatch compiled) {
        List<byte[]> local = payloads(kib);
        Map<Integer, Session> sessions = Sessions.byId;
        for (int round = 0;; round++) {
            for (byte[] array : local) array[0]++;
            for (Session session : sessions.values()) session.id++;
            if (round == 300) compiled.countDown();
        }
    }

    /** Beans that all lead to one another. The shortest way to the cache is through the first peer. */
    static void tangle(int kib) {
        Bean[] beans = new Bean[50];
        for (int i = 0; i < beans.length; i++) beans[i] = new Bean();
        for (int i = 0; i < beans.length; i++) {
            beans[i].peers = new Bean[] {beans[(i + 1) % beans.length], beans[(i + 7) % beans.length]};
        }
        List<byte[]> cache = new ArrayList<>();
        for (int i = 0; i < kib; i++) cache.add(new byte[PAYLOAD_BYTES]);
        beans[1].cache = cache;
        context = beans[0];
    }

    static int count(String[] arguments) { return Integer.parseInt(arguments[0]); }

    static Commands.Action perKib(IntConsumer step) {
        return arguments -> {
            for (int i = count(arguments) << 10; i > 0; i--) step.accept(i);
        };
    }

    static void startDaemon(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws Exception {
        new Commands()
            .action("map", perKib(Holders::leakToMap))
            .action("thread-local", perKib(Holders::leakToThread))
            .action("list", perKib(Holders::leakToList))
            .action("rally", perKib(Holders::leakToRally))
            .action("soft", perKib(Holders::cacheSoftly))
            .action("weak", perKib(i -> weakly.add(new WeakReference<>(new byte[PAYLOAD_BYTES]))))
            .action("phantom", perKib(i -> weakly.add(new PhantomReference<>(new byte[PAYLOAD_BYTES], null))))
            .action("finalizer", perKib(i -> sink = new Handle()))
            .action("class-value", perKib(i -> perClass.get(Bus.class).add(new byte[PAYLOAD_BYTES])))
            .action("shared", arguments -> first = second = payloads(count(arguments) << 10))
            .action("pool", arguments -> {
                for (int i = 0; i < 4; i++) {
                    CountDownLatch filled = new CountDownLatch(1);
                    startDaemon(() -> {
                        perThread.set(payloads(count(arguments) << 8));
                        filled.countDown();
                        while (true) LockSupport.park();
                    });
                    filled.await();
                }
            })
            .action("spin", arguments -> {
                CountDownLatch compiled = new CountDownLatch(1);
                startDaemon(() -> spinWithLocal(count(arguments) << 10, compiled));
                compiled.await();
            })
            .action("churn", perKib(Holders::churn))
            .action("tangle", arguments -> tangle(count(arguments) << 10))
            .action("listeners", arguments -> {
                List<Listener> added = new ArrayList<>();
                for (int i = count(arguments) << 10; i > 0; i--) added.add(new Listener());
                Bus.INSTANCE.listeners.addAll(added);
            })
            .action("loaders", arguments -> {
                for (int i = count(arguments); i > 0; i--) plugins.add(new PluginLoader().instantiate());
            })
            .action("blocks", arguments -> {
                for (int i = count(arguments) / 8; i > 0; i--) leakBlock();
            })
            .action("local", arguments -> {
                CountDownLatch filled = new CountDownLatch(1);
                Runnable work = () -> holdInLocal(count(arguments) << 10, filled);
                if (arguments.length > 1) {
                    sink = Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work);
                } else {
                    startDaemon(work);
                }
                filled.await();
            })
            // These take a number of objects.
            .action("rows", arguments -> {
                for (long i = count(arguments) / 4; i > 0; i--) rows.put(i * 0x9e3779b97f4a7c15L, new Row());
            })
            .action("queue", arguments -> {
                for (int i = count(arguments) / 3; i > 0; i--) queue.add(new Row());
            })
            .action("links", arguments -> {
                for (int i = count(arguments); i > 0; i--) {
                    Link link = new Link();
                    link.next = links;
                    links = link;
                }
            })
            .action("keep-churning", arguments -> startDaemon(() -> {
                for (int i = 1;; i++) {
                    churn(i);
                    if (i % 1024 == 0) LockSupport.parkNanos(1_000_000);
                }
            }))
            .serve();
    }
}
