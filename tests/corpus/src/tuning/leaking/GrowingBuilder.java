/** A log in one StringBuilder. */
public class GrowingBuilder {
    static final StringBuilder log = new StringBuilder();
    static final String LINE = "x".repeat(30_000);

    static void handle(long number) throws Exception {
        log.append(LINE);
    }

    public static void main(String[] args) throws Exception {
        Service.run(0, GrowingBuilder::handle);
    }
}
