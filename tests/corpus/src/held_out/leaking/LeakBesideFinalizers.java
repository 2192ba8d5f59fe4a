import java.util.ArrayList;
import java.util.List;

/** Keeps 1 MB/s beside twice as much garbage with finalizers. */
public class LeakBesideFinalizers {
    static final List<Object> kept = new ArrayList<>();

    static final class Stream {
        byte[] buffer = new byte[40_000];

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() { buffer = null; }
    }

    static void handle(long number) throws Exception {
        Service.sink = new Stream();
        for (int i = 0; i < 5; i++) kept.add(new long[500]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(10, LeakBesideFinalizers::handle);
    }
}
