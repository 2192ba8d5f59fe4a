import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;

/**
 * As OddNames, with markup, separators and lone surrogates too. The JVM allows some of these in a method's name only
 * with -XX:-BytecodeVerificationRemote.
 */
public class HostileNames {
    static final String HOSTILE = "<img src=x onerror=alert(1)>&amp;{}%s 7" + OddNames.ODD + "\udc00-\ud800";

    public static void main(String[] args) throws Exception {
        String code;
        try (InputStream file = OddNames.class.getResourceAsStream("OddNames$Template.class")) {
            code = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1)
                .replace(OddNames.constant("OddNames$Template"), OddNames.constant("Class" + HOSTILE))
                .replace(OddNames.constant("keep"), OddNames.constant("method" + HOSTILE))
                .replace(OddNames.constant("OddNames.java"), OddNames.constant("File" + HOSTILE));
        }
        Class<?> renamed = MethodHandles.lookup().defineClass(code.getBytes(StandardCharsets.ISO_8859_1));
        Runnable work = (Runnable) renamed.getDeclaredConstructor().newInstance();
        new Commands()
            .action("keep", arguments -> {
                Thread thread = new Thread(work, "thread" + HOSTILE);
                thread.start();
                thread.join();
            })
            .serve();
    }
}
