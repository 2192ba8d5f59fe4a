/** A unit allocates 256 MiB of 64-byte arrays, shared among the threads. Arguments: stack depth in frames, threads. */
public class TightLoop {
    static final int UNIT_BYTES = 256 << 20;
    static final int OBJECT_BYTES = 64;
    static final int OTHER_FRAMES = 4; // the thread's run(), two for the lambda, and allocate()
    static Object sink;

    static void allocate(int objects) {
        // A store to a shared field would have the threads fight over its cache line.
        Object[] recent = new Object[64];
        sink = recent;
        for (int i = 0; i < objects; i++) recent[i & 63] = new byte[OBJECT_BYTES - 16];
    }

    static void descend(int frames, int objects) {
        if (frames > 1) {
            descend(frames - 1, objects);
        } else {
            allocate(objects);
        }
    }

    public static void main(String[] args) throws Exception {
        int frames = Integer.parseInt(args[0]);
        int threads = Integer.parseInt(args[1]);
        Units.serve(threads, () -> descend(frames - OTHER_FRAMES, UNIT_BYTES / OBJECT_BYTES / threads));
    }
}
