import java.util.LinkedList;
import java.util.Queue;

/** An unbounded queue whose consumer takes half of what comes. */
public class Backlog {
    static final Queue<byte[]> queue = new LinkedList<>();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 20; i++) queue.add(new byte[4000]);
        for (int i = 0; i < 10; i++) queue.remove();
    }

    public static void main(String[] args) throws Exception {
        Service.run(2, Backlog::handle);
    }
}
