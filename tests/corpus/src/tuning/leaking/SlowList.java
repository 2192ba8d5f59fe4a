import java.util.LinkedList;
import java.util.List;

/** An audit trail that grows by 600 KB/s. */
public class SlowList {
    static final List<Object> kept = new LinkedList<>();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 12; i++) kept.add(new byte[1000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(10, SlowList::handle);
    }
}
