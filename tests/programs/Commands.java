import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * Lets a test drive a program. Prints "ready", then answers each line of input, "COMMAND ARGUMENT...", with one line.
 * Returns at the end of the input. Every program knows "ping", "gc" and "settle".
 */
final class Commands {
    interface Query {
        Object answer(String[] arguments) throws Exception;
    }

    interface Action {
        void run(String[] arguments) throws Exception;
    }

    private static volatile Object sink;
    private final Map<String, Query> queries = new HashMap<>();

    Commands() {
        query("ping", arguments -> "pong");
        action("gc", arguments -> System.gc());
        action("settle", arguments -> settle());
    }

    /**
     * Uses up this thread's TLAB, and the distance to its first sample, which it drew at 512 KiB before any recording
     * began. Either can hide megabytes, which is beyond the noise of a small amount at a fine interval.
     */
    private static void settle() {
        for (int kib = 0; kib < 8 << 10; kib++) sink = new long[126];
        sink = null;
    }

    Commands query(String name, Query query) {
        queries.put(name, query);
        return this;
    }

    /** An action's answer is "done". */
    Commands action(String name, Action action) {
        return query(name, arguments -> {
            action.run(arguments);
            return "done";
        });
    }

    void serve() throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        System.out.println("ready");
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] words = line.split(" ");
            System.out.println(queries.get(words[0]).answer(Arrays.copyOfRange(words, 1, words.length)));
        }
    }
}
