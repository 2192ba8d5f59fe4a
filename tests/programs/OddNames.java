import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Keeps 32 MiB of objects whose class, method, file and thread have names that no compiler would accept. */
public class OddNames {
    static final String ODD = "\u001b]0title\u0007\u001bc\n\"'\\\u202e\u0000\u6f22\u5b57\ud83d\ude00";
    static final List<Object> kept = new ArrayList<>(1 << 20);

    /** An entry of the constant pool: its length, then modified UTF-8. */
    static String constant(String text) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new DataOutputStream(bytes).writeUTF(text);
        return bytes.toString(StandardCharsets.ISO_8859_1);
    }

    static Runnable renamedTemplate() throws Exception {
        try (InputStream file = OddNames.class.getResourceAsStream("OddNames$Template.class")) {
            String code = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1)
                .replace(constant("OddNames$Template"), constant("Class" + ODD))
                .replace(constant("keep"), constant("method" + ODD))
                .replace(constant("OddNames.java"), constant("File" + ODD));
            Class<?> renamed = MethodHandles.lookup().defineClass(code.getBytes(StandardCharsets.ISO_8859_1));
            return (Runnable) renamed.getDeclaredConstructor().newInstance();
        }
    }

    static class Template implements Runnable {
        long first;
        long second;

        static void keep() { kept.add(new Template()); }

        @Override
        public void run() {
            for (int i = 0; i < 1 << 20; i++) keep();
        }
    }

    public static void main(String[] args) throws Exception {
        Runnable work = renamedTemplate();
        new Commands()
            .action("keep", arguments -> {
                Thread thread = new Thread(work, "thread" + ODD);
                thread.start();
                thread.join();
            })
            .serve();
    }
}
