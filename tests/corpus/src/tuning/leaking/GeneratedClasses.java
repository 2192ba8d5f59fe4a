import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;

/** Plugins that are never unloaded, each with a class name and static data of its own. */
public class GeneratedClasses {
    static final List<Object> kept = new LinkedList<>();
    static String template;

    public static class Plugin00000 {
        static final List<byte[]> state = new ArrayList<>();

        static {
            for (int i = 0; i < 200; i++) state.add(new byte[1000]);
        }
    }

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] code) { return defineClass(null, code, 0, code.length); }
    }

    static void handle(long number) throws Exception {
        if (number % 5 != 0) return;
        String renamed = template.replace("Plugin00000", String.format("Plugin%05d", number));
        kept.add(new Loader().define(renamed.getBytes(StandardCharsets.ISO_8859_1)).getConstructor().newInstance());
    }

    public static void main(String[] args) throws Exception {
        try (InputStream code = GeneratedClasses.class.getResourceAsStream("GeneratedClasses$Plugin00000.class")) {
            template = new String(code.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
        Service.run(2, GeneratedClasses::handle);
    }
}
