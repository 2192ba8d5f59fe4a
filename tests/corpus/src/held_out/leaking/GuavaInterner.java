import com.google.common.collect.Interner;
import com.google.common.collect.Interners;

/** Guava's strong interner, given text that never repeats. */
public class GuavaInterner {
    static final Interner<String> interner = Interners.newStrongInterner();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 20; i++) Service.sink = interner.intern("header ".repeat(130) + number + "/" + i);
    }

    public static void main(String[] args) throws Exception {
        Service.run(10, GuavaInterner::handle);
    }
}
