/** A JVM that only waits. */
public class Idle {
    public static void main(String[] args) throws Exception {
        new Commands().serve();
    }
}
