import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.List;

/** Fills the heap with humongous arrays until G1 has cleared the soft ones and moved the rest. Prints how many it keeps. */
public class LastDitch {
    static final List<SoftReference<byte[]>> cache = new ArrayList<>();
    static final List<byte[]> kept = new ArrayList<>();

    static void cacheOne(int length) { cache.add(new SoftReference<>(new byte[length])); }
    static void keepOne(int length) { kept.add(new byte[length]); }

    public static void main(String[] args) {
        System.gc();
        for (int i = 0; i < 10; i++) cacheOne(Integer.parseInt(args[0]));
        do {
            keepOne(Integer.parseInt(args[1]));
        } while (cache.stream().filter(reference -> reference.get() != null).count() > 0);
        System.gc();
        System.out.println("keeps " + kept.size());
    }
}
