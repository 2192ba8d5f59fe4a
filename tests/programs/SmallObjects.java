import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** "fill MIB" adds customers until the heap uses that much. Its objects average 27 bytes, and none is garbage. */
public class SmallObjects {
    static final int CUSTOMERS_PER_REGION = 3 << 12;

    static final class Customer {
        final String name;
        final List<Long> orders = new ArrayList<>(2);
        final Customer referrer;

        Customer(long id, Customer referrer) {
            name = Long.toString(1_000_000_000_000_000L + id);
            orders.add(2 * id + 1000);
            orders.add(2 * id + 1001);
            this.referrer = referrer;
        }
    }

    static final List<Map<String, Customer>> regions = new ArrayList<>();

    static void addRegion() {
        Map<String, Customer> byName = new HashMap<>(CUSTOMERS_PER_REGION / 3 * 4);
        Customer last = null;
        for (int i = 0; i < CUSTOMERS_PER_REGION; i++) {
            last = new Customer((long) regions.size() * CUSTOMERS_PER_REGION + i, i % 4 == 0 ? null : last);
            byName.put(last.name, last);
        }
        regions.add(byName);
    }

    static void fill(long bytes) {
        Runtime runtime = Runtime.getRuntime();
        while (runtime.totalMemory() - runtime.freeMemory() < bytes) addRegion();
    }

    public static void main(String[] args) throws Exception {
        new Commands()
            .action("fill", arguments -> fill(Long.parseLong(arguments[0]) << 20))
            .query("longest-gap", arguments -> Heartbeat.takeLongestGapNs())
            .serve();
    }
}
