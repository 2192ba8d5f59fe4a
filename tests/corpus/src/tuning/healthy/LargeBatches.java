import java.util.ArrayList;
import java.util.List;

/** An import that gathers 27 MB over 9 s, and then writes it out. */
public class LargeBatches {
    static List<char[]> rows = new ArrayList<>();

    static void handle(long number) throws Exception {
        if (number % 450 == 0) rows = new ArrayList<>();
        for (int i = 0; i < 30; i++) rows.add(new char[1000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(12, LargeBatches::handle);
    }
}
