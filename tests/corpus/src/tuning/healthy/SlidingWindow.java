import java.util.TreeMap;

/** The readings of the last 8 s. */
public class SlidingWindow {
    static final TreeMap<Long, double[]> window = new TreeMap<>();

    static void handle(long number) throws Exception {
        window.put(number, new double[6000]);
        window.headMap(number - 8 * Service.PER_SECOND).clear();
    }

    public static void main(String[] args) throws Exception {
        Service.run(10, SlidingWindow::handle);
    }
}
