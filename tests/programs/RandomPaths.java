import java.util.SplittableRandom;

/** Random recursion, as in a parser: nearly every sample has a stack of its own. */
public class RandomPaths {
    static final int DEPTH = 200;
    static final SplittableRandom random = new SplittableRandom(1);
    static volatile Object sink;

    static void wander(int depth) {
        if (depth == 0) {
            sink = new byte[8192];
        } else if (random.nextBoolean()) {
            wander(depth - 1);
        } else {
            wander(depth - 1);
        }
    }

    static void straight(int depth) {
        if (depth > 0) {
            straight(depth - 1);
        } else {
            for (int i = 0; i < 100; i++) sink = new long[1024];
        }
    }

    /** Many deep stacks that share all but their last frames. */
    static void fan(int depth) {
        if (depth > 0) {
            fan(depth - 1);
        } else {
            for (int i = 0; i < 50; i++) wander(14);
        }
    }

    public static void main(String[] args) throws Exception {
        new Commands()
            .action("wander", words -> {
                for (int i = Integer.parseInt(words[0]); i > 0; i--) wander(DEPTH);
            })
            .action("fan", words -> fan(Integer.parseInt(words[0])))
            .action("straight", words -> straight(Integer.parseInt(words[0])))
            .serve();
    }
}
