import org.joda.time.format.DateTimeFormat;

/** Joda-Time 2.1 keeps a formatter for every pattern that it has seen. */
public class JodaPatterns {
    static void handle(long number) throws Exception {
        for (int i = 0; i < 40; i++) {
            Service.sink = DateTimeFormat.forPattern("'report " + number + "/" + i + "' yyyy-MM-dd HH:mm:ss.SSS");
        }
    }

    public static void main(String[] args) throws Exception {
        Service.run(2, JodaPatterns::handle);
    }
}
