import java.util.HashMap;
import java.util.Map;

/** A cache of two maps, of which the older is dropped every 5 s. */
public class RotatingGenerations {
    static Map<Long, byte[]> current = new HashMap<>(), previous = new HashMap<>();

    static void handle(long number) throws Exception {
        if (number % 250 == 0) {
            previous = current;
            current = new HashMap<>();
        }
        for (int i = 0; i < 8; i++) current.put(8 * number + i, new byte[5000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(12, RotatingGenerations::handle);
    }
}
