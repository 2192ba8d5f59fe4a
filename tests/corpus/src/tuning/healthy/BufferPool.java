import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Random;

/** A pool that retires a buffer at one use in five. */
public class BufferPool {
    static final Random random = new Random();
    static final Queue<byte[]> pool = new ArrayDeque<>();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 4; i++) {
            byte[] buffer = pool.size() < 400 ? new byte[65_536] : pool.remove();
            if (random.nextInt(5) != 0) pool.add(buffer);
        }
    }

    public static void main(String[] args) throws Exception {
        Service.run(30, BufferPool::handle);
    }
}
