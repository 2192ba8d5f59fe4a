import java.util.ArrayList;
import java.util.List;

/** "keep COUNT" keeps that many arrays of 1 MiB. A fine interval samples them all, so a few say much. */
public class Blocks {
    static final List<Object> kept = new ArrayList<>(1 << 10);

    static void keep(int count) {
        for (int i = 0; i < count; i++) kept.add(new byte[(1 << 20) - 16]);
    }

    public static void main(String[] args) throws Exception {
        new Commands().action("keep", arguments -> keep(Integer.parseInt(arguments[0]))).serve();
    }
}
