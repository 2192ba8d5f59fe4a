import java.util.ArrayList;
import java.util.List;

/** A table of 20 MB that is built anew every 6 s. */
public class SnapshotReload {
    static List<byte[]> table;

    static void handle(long number) throws Exception {
        if (number % 300 != 0) return;
        List<byte[]> fresh = new ArrayList<>();
        for (int i = 0; i < 5000; i++) fresh.add(new byte[4000]);
        table = fresh;
    }

    public static void main(String[] args) throws Exception {
        Service.run(8, SnapshotReload::handle);
    }
}
