import java.lang.ref.Cleaner;

/** Buffers that a Cleaner holds until their owner is collected. */
public class Cleaned {
    static final Cleaner cleaner = Cleaner.create();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 5; i++) {
            byte[] buffer = new byte[12_000];
            cleaner.register(new Object(), () -> buffer[0] = 1);
        }
    }

    public static void main(String[] args) throws Exception {
        Service.run(4, Cleaned::handle);
    }
}
