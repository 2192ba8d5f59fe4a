/** Garbage with finalizers. */
public class Finalizable {
    static final class Handle {
        byte[] buffer = new byte[20_000];

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() { buffer = null; }
    }

    static void handle(long number) throws Exception {
        for (int i = 0; i < 2; i++) Service.sink = new Handle();
    }

    public static void main(String[] args) throws Exception {
        Service.run(5, Finalizable::handle);
    }
}
