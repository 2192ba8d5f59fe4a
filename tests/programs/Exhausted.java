/** Fills its heap until OutOfMemoryError, and lives on. */
public class Exhausted {
    static Object[] chain;
    static Object reserve;

    static void fill() {
        try {
            for (;;) chain = new Object[] {chain, new byte[16 << 10]};
        } catch (OutOfMemoryError expected) {
            reserve = null;
        }
    }

    public static void main(String[] args) throws Exception {
        new Commands()
            .action("overflow", arguments -> {
                fill();
                chain = null;
            })
            // Keeps the heap as full as it can be while the program still answers.
            .action("fill", arguments -> {
                reserve = new byte[256 << 10];
                fill();
            })
            // Leaves no room at all, for good. Its calls are linked first, since that allocates.
            .action("choke", arguments -> {
                byte[] full = "full\n".getBytes();
                System.out.write(full, 0, 0);
                Thread.sleep(1);
                fill();
                try {
                    for (;;) chain = new Object[] {chain};
                } catch (OutOfMemoryError expected) {
                    System.out.write(full, 0, full.length);
                    Thread.sleep(Long.MAX_VALUE);
                }
            })
            // Collects without end, and gets nowhere.
            .action("thrash", arguments -> {
                byte[] full = "full\n".getBytes();
                System.out.write(full, 0, 0);
                fill();
                System.out.write(full, 0, full.length);
                while (true) fill();
            })
            .action("release", arguments -> {
                chain = null;
                System.gc();
            })
            .serve();
    }
}
