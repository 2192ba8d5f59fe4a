import java.util.LinkedList;
import java.util.List;

/** A job that keeps one array of 6 MB every 3 s. */
public class NightlyExport {
    static final List<Object> kept = new LinkedList<>();

    static void handle(long number) throws Exception {
        if (number % 150 == 0) kept.add(new byte[6 << 20]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(4, NightlyExport::handle);
    }
}
