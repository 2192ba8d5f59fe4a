import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;

/** One request in ten fails before it removes its listener. */
public class ForgottenListeners {
    static final Set<Supplier<byte[]>> listeners = new HashSet<>();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 30; i++) {
            byte[] context = new byte[8000];
            Supplier<byte[]> listener = () -> context;
            listeners.add(listener);
            if (i % 10 != 0) listeners.remove(listener);
        }
    }

    public static void main(String[] args) throws Exception {
        Service.run(5, ForgottenListeners::handle);
    }
}
