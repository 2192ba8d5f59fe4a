import java.util.HashMap;
import java.util.Map;

/** Documents of several classes, loaded at one site and replaced in turn at others. */
public class DocumentsReplaced {
    static final Object[] documents = new Object[8000];

    static void handle(long number) throws Exception {
        for (int i = 0; i < 5; i++) {
            Map<String, String> fields = new HashMap<>();
            for (int field = 0; field < 40; field++) fields.put("field" + field, "value ".repeat(10) + number);
            documents[(int) ((5 * number + i) % documents.length)] = fields;
        }
    }

    public static void main(String[] args) throws Exception {
        Service.run(35, DocumentsReplaced::handle);
    }
}
