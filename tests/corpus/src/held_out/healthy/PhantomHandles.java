import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.HashMap;
import java.util.Map;

/** Phantom references that hold a buffer until the program polls their queue. */
public class PhantomHandles {
    static final ReferenceQueue<Object> queue = new ReferenceQueue<>();
    static final Map<Reference<?>, byte[]> open = new HashMap<>();

    static void handle(long number) throws Exception {
        for (Reference<?> closed; (closed = queue.poll()) != null; ) open.remove(closed);
        for (int i = 0; i < 4; i++) open.put(new PhantomReference<>(new Object(), queue), new byte[9000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(4, PhantomHandles::handle);
    }
}
