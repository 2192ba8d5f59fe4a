import java.util.ArrayList;
import java.util.List;

/** Fills a profiler's tables. "keep N" keeps N KiB from 1,024 stacks, and "wander N" drops N KiB from ever new ones. */
public class Crowded {
    static final int DEPTH = 32;
    static final List<Object> kept = new ArrayList<>();
    static volatile Object sink;
    static int paths;

    /** The lowest bits choose the outermost calls. */
    static Object descend(int path, int depth) {
        if (depth == 0) return new byte[1008];
        if (path % 2 == 0) return descend(path >>> 1, depth - 1);
        return descend(path >>> 1, depth - 1);
    }

    public static void main(String[] args) throws Exception {
        new Commands()
            .action("keep", words -> {
                for (int i = Integer.parseInt(words[0]); i > 0; i--) kept.add(descend(kept.size() % 1024, DEPTH));
            })
            .action("wander", words -> {
                for (int i = Integer.parseInt(words[0]); i > 0; i--) sink = descend(paths++, DEPTH);
            })
            .serve();
    }
}
