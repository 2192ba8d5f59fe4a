import java.util.Map;
import java.util.WeakHashMap;

/** A WeakHashMap whose keys nothing else holds. */
public class WeakKeys {
    static final Map<Object, byte[]> attributes = new WeakHashMap<>();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 4; i++) attributes.put(new Object(), new byte[10_000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(5, WeakKeys::handle);
    }
}
