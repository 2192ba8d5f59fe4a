import java.util.LinkedList;
import java.util.List;

/** A job that keeps 12 MB every 5 s. */
public class Steps {
    static final List<Object> kept = new LinkedList<>();

    static void handle(long number) throws Exception {
        if (number % 250 != 100) return;
        for (int i = 0; i < 1200; i++) kept.add(new byte[10_000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(5, Steps::handle);
    }
}
