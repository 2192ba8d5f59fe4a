/** "phase N" loads the class PhaseN, renames the thread to N, and allocates 8 MiB of that class. */
public class Phases {
    static volatile Object sink;

    static class Fields { long a, b, c, d, e, f; }
    static class Phase0 extends Fields {}
    static class Phase1 extends Fields {}
    static class Phase2 extends Fields {}
    static class Phase3 extends Fields {}
    static class Phase4 extends Fields {}
    static class Phase5 extends Fields {}

    static Object make(char phase) {
        switch (phase) {
            case '0': return new Phase0();
            case '1': return new Phase1();
            case '2': return new Phase2();
            case '3': return new Phase3();
            case '4': return new Phase4();
            default: return new Phase5();
        }
    }

    public static void main(String[] args) throws Exception {
        new Commands()
            .action("phase", arguments -> {
                Thread.currentThread().setName(arguments[0]);
                for (int i = 0; i < 1 << 17; i++) sink = make(arguments[0].charAt(0));
            })
            .serve();
    }
}
