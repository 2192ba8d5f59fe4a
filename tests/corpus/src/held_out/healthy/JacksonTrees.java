import com.fasterxml.jackson.databind.ObjectMapper;

/** Documents that Jackson parses, and that are dropped at once. */
public class JacksonTrees {
    static final ObjectMapper mapper = new ObjectMapper();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 10; i++) {
            Service.sink = mapper.readTree("{\"id\": " + number + ", \"lines\": [" + "\"item\", ".repeat(40) + "null]}");
        }
    }

    public static void main(String[] args) throws Exception {
        Service.run(4, JacksonTrees::handle);
    }
}
