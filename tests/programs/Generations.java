/** Gives objects known lives on command. Arguments are in MiB, and small arrays take exactly 1 KiB of heap. */
public class Generations {
    static final int PAYLOAD_BYTES = 1024 - 16;
    static final Object[] held = new Object[1 << 18];
    static final Object[] recent = new Object[24 << 10];
    static int heldCount;
    static int next;
    static volatile Object sink;

    static void hold() { held[heldCount++] = new byte[PAYLOAD_BYTES]; }
    static void spike() { held[heldCount++] = new byte[PAYLOAD_BYTES]; }
    static void linger() { recent[next++ % recent.length] = new byte[PAYLOAD_BYTES]; }
    static void churn() { sink = new byte[PAYLOAD_BYTES]; }
    static void huge(int mib) { sink = new byte[mib << 20]; }

    static void repeat(String mib, Runnable step) {
        for (int i = Integer.parseInt(mib) << 10; i > 0; i--) step.run();
    }

    public static void main(String[] args) throws Exception {
        new Commands()
            .action("hold", arguments -> repeat(arguments[0], Generations::hold))
            .action("spike", arguments -> repeat(arguments[0], Generations::spike))
            .action("churn", arguments -> repeat(arguments[0], Generations::churn))
            .action("linger", arguments -> repeat(arguments[0], () -> {
                linger();
                for (int i = 0; i < 3; i++) churn();
            }))
            .action("huge", arguments -> huge(Integer.parseInt(arguments[0])))
            .action("release", arguments -> {
                while (heldCount > 0) held[--heldCount] = null;
            })
            .serve();
    }
}
