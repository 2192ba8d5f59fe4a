import java.util.ArrayList;
import java.util.List;

/** Rows are gathered for 3 s and then flushed. */
public class Batches {
    static final List<byte[]> batch = new ArrayList<>();

    static void handle(long number) throws Exception {
        if (number % 150 == 0) batch.clear();
        for (int i = 0; i < 20; i++) batch.add(new byte[2000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(7, Batches::handle);
    }
}
