import java.util.Map;
import java.util.WeakHashMap;

/** A WeakHashMap whose values refer to their keys. */
public class WeakMapValueHoldsKey {
    static final Map<Object, Object[]> attributes = new WeakHashMap<>();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 8; i++) {
            Object key = new Object();
            attributes.put(key, new Object[] {key, new byte[4000]});
        }
    }

    public static void main(String[] args) throws Exception {
        Service.run(15, WeakMapValueHoldsKey::handle);
    }
}
