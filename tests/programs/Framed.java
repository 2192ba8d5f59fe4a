import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** With "leak MIB", leaks far below the JDK's frames, as a handler does under a framework. */
public class Framed {
    static final List<Object> kept = new ArrayList<>(1 << 16);

    static void leak() { kept.add(new byte[Leaky.PAYLOAD_BYTES]); }

    static void handle(int kib) {
        for (int i = 0; i < kib; i++) leak();
    }

    public static void main(String[] args) throws Exception {
        new Commands().action("leak", arguments -> {
            Stream<Integer> request = Stream.of(Leaky.kib(arguments[0]));
            for (int i = 0; i < 60; i++) request = request.map(Integer::valueOf);
            Thread thread = new Thread(request.peek(Framed::handle)::toArray);
            thread.start();
            thread.join();
        }).serve();
    }
}
