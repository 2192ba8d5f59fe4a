/** A shutdown hook for each connection, which is never removed. */
public class ShutdownHooks {
    static final Runtime runtime = Runtime.getRuntime();

    static void handle(long number) throws Exception {
        byte[] buffer = new byte[25_000];
        runtime.addShutdownHook(new Thread(() -> Service.sink = buffer));
    }

    public static void main(String[] args) throws Exception {
        Service.run(5, ShutdownHooks::handle);
    }
}
