import java.util.ArrayList;
import java.util.List;

/** Keeps 1.2 MB/s beside batches of 10 MB that are flushed every 4 s. */
public class LeakBesideBatches {
    static final List<Object> kept = new ArrayList<>(), batch = new ArrayList<>();

    static void handle(long number) throws Exception {
        if (number % 200 == 0) batch.clear();
        for (int i = 0; i < 10; i++) batch.add(new byte[5000]);
        for (int i = 0; i < 4; i++) kept.add(new short[3000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(5, LeakBesideBatches::handle);
    }
}
