import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;

/** Redefines two classes in turn, so that each one's methods take the other's old places. A method is named for its array. */
public class Redefined {
    static volatile Object sink;
    static Instrumentation instrumentation;

    static class First {
        static void ints() { sink = new int[64]; }
        static void longs() { sink = new long[32]; }
    }

    static class Second {
        static void chars() { sink = new char[64]; }
        static void bytes() { sink = new byte[99]; }
    }

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 12; round++) {
            for (int i = 0; i < 20_000; i++) {
                First.ints();
                First.longs();
                Second.bytes();
                Second.chars();
            }
            Class<?> type = round % 2 == 0 ? First.class : Second.class;
            byte[] bytes = type.getResourceAsStream(type.getName() + ".class").readAllBytes();
            instrumentation.redefineClasses(new ClassDefinition(type, bytes));
            for (int i = 0; i < 2; i++) {
                System.gc();
                Thread.sleep(40);
            }
        }
    }
}
