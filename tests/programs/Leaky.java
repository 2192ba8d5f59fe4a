import java.util.ArrayList;
import java.util.List;

/** Allocates known amounts on command. Arguments are in MiB, and every array takes exactly 1 KiB of heap. */
public class Leaky {
    static final int PAYLOAD_BYTES = 1024 - 16;
    static final List<Object> kept = new ArrayList<>(1 << 19);
    static volatile Object sink;

    static void leak() { kept.add(new byte[PAYLOAD_BYTES]); }
    static void churn() { sink = new byte[PAYLOAD_BYTES]; }

    static void run(int leakKib, int churnKibPerLeak) {
        for (int i = 0; i < leakKib; i++) {
            leak();
            for (int j = 0; j < churnKibPerLeak; j++) churn();
        }
        sink = null;
    }

    static int kib(String mib) { return Integer.parseInt(mib) << 10; }

    public static void main(String[] args) throws Exception {
        new Commands()
            .action("leak", arguments -> run(kib(arguments[0]), 0))
            .action("hidden-leak", arguments -> run(kib(arguments[0]), 100))
            .action("churn", arguments -> {
                for (int i = kib(arguments[0]); i > 0; i--) churn();
                sink = null;
            })
            .action("release", arguments -> kept.clear())
            .serve();
    }
}
