import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A unit writes 200 orders as JSON, and reads them back as objects and as a tree, ten times. */
public class JacksonDriver {
    public static class Order {
        public long id;
        public String customer;
        public List<Map<String, Object>> lines = new ArrayList<>();
    }

    public static void main(String[] args) throws Exception {
        ObjectMapper mapper = new ObjectMapper();
        Order[] orders = new Order[200];
        for (int number = 0; number < orders.length; number++) {
            Order order = orders[number] = new Order();
            order.id = number;
            order.customer = "customer " + number % 37;
            for (int line = 0; line <= number % 9; line++)
                order.lines.add(Map.of("article", "A-" + number * line, "count", line, "price", 1.25 * line));
        }
        Units.serve(1, () -> {
            for (int round = 0; round < 10; round++) {
                byte[] json = mapper.writeValueAsBytes(orders);
                if (mapper.readValue(json, Order[].class).length != mapper.readTree(json).size())
                    throw new IllegalStateException("an order is lost");
            }
        });
    }
}
