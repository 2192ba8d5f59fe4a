import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Memory that a heap profiler may mistake for a leak, or turn into one. Arguments are in MiB. */
public class Garbage {
    static final List<Object> kept = new ArrayList<>();
    static volatile Object sink;

    /** Takes 64 bytes. Only the queue's tail is reachable, but any earlier node reaches all later ones. */
    static class Node {
        Node next;
        long a, b, c, d, e;
    }

    static Node tail;

    static void queue(int mib) {
        tail = new Node();
        for (long i = (long) mib << 14; i > 1; i--) tail = tail.next = new Node();
        tail = null;
    }

    static void arrays(int mib) {
        for (int i = 0; i < mib; i++) sink = new byte[(1 << 20) - 16];
        sink = null;
    }

    public static void main(String[] args) throws Exception {
        new Commands()
            .action("queue", words -> queue(Integer.parseInt(words[0])))
            .action("arrays", words -> arrays(Integer.parseInt(words[0])))
            .action("direct", words -> kept.add(ByteBuffer.allocateDirect(Integer.parseInt(words[0]) << 20)))
            .serve();
    }
}
