import java.util.ArrayList;
import java.util.List;

/**
 * Makes objects whose fate is known from the method that allocates them: kept for good, held until "release", or dropped
 * at once. With a heap of 256 MiB, ZGC puts their three sizes into small, medium and large pages.
 */
public class Fates {
    static final int SMALL_BYTES = 1 << 10, MEDIUM_BYTES = 300 << 10, LARGE_BYTES = 2200 << 10;
    static final List<Object> kept = new ArrayList<>(1 << 17), held = new ArrayList<>(1 << 17);
    static volatile Object sink;

    /** A list that takes the old generation long to mark. */
    static class Link {
        Link next;
    }

    static Link ballast;

    // Each size has a class of its own, and each fate a content: an element is 1 if it is kept, and 2 if it is held.
    static long[] small(int fate) {
        long[] array = new long[SMALL_BYTES / 8 - 2];
        java.util.Arrays.fill(array, fate);
        return array;
    }

    static int[] medium(int fate) {
        int[] array = new int[MEDIUM_BYTES / 4];
        java.util.Arrays.fill(array, 0, 16, fate);
        return array;
    }

    static short[] large(int fate) {
        short[] array = new short[LARGE_BYTES / 2];
        java.util.Arrays.fill(array, 0, 32, (short) fate);
        return array;
    }

    static Object make(int bytes, int fate) {
        return bytes == SMALL_BYTES ? small(fate) : bytes == MEDIUM_BYTES ? medium(fate) : large(fate);
    }

    static void keep(int bytes) { kept.add(make(bytes, 1)); }
    static void hold(int bytes) { held.add(make(bytes, 2)); }
    static void drop(int bytes) { sink = make(bytes, 0); }

    static void mix(int bytes, int count, int droppedPerKept) {
        for (int i = 0; i < count; i++) {
            keep(bytes);
            hold(bytes);
            for (int j = 0; j < droppedPerKept; j++) drop(bytes);
        }
        sink = null;
    }

    /** Sparse pages are relocated. Dense and large ones age where they are, and are freed whole or relocated when old. */
    static void round() {
        mix(SMALL_BYTES, 1024, 8);
        mix(MEDIUM_BYTES, 6, 8);
        mix(LARGE_BYTES, 1, 4);
        mix(SMALL_BYTES, 3072, 0);
    }

    static void churn(int mib) {
        for (int i = 0; i < mib; i++) sink = new byte[1 << 20];
        sink = null;
    }

    /** Leaves sparse pages behind, so that each cycle has something to move. */
    static void keepMoving() {
        Thread thread = new Thread(() -> {
            Object[] window = new Object[4096];
            for (int i = 0; ; i++) {
                window[i % window.length] = new byte[i % 8 == 0 ? 64 : 2048];
                if (i % (2 * window.length) == 0) System.gc();
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws Exception {
        new Commands()
            .action("round", words -> round())
            .action("churn", words -> churn(Integer.parseInt(words[0])))
            .action("release", words -> held.clear())
            .action("keep-moving", words -> keepMoving())
            .action("ballast", words -> {
                for (int i = Integer.parseInt(words[0]); i > 0; i--) {
                    Link link = new Link();
                    link.next = ballast;
                    ballast = link;
                }
            })
            .serve();
    }
}
