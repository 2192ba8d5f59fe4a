import java.util.Map;
import java.util.TreeMap;

/** Histograms under a label that has ever new values. */
public class MetricsByUser {
    static final Map<String, double[]> histograms = new TreeMap<>();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 15; i++) histograms.computeIfAbsent("user-" + number + "-" + i, key -> new double[200])[0]++;
    }

    public static void main(String[] args) throws Exception {
        Service.run(8, MetricsByUser::handle);
    }
}
