import java.util.LinkedList;
import java.util.List;

/** Keeps 1.5 MB/s, from 24 lines. */
public class ManyLines {
    static final List<Object> kept = new LinkedList<>();

    static void handle(long number) throws Exception {
        switch ((int) (number % 24)) {
            case 0 -> kept.add(new byte[30000]);
            case 1 -> kept.add(new int[7500]);
            case 2 -> kept.add(new long[3750]);
            case 3 -> kept.add(new char[15000]);
            case 4 -> kept.add(new byte[30000]);
            case 5 -> kept.add(new int[7500]);
            case 6 -> kept.add(new long[3750]);
            case 7 -> kept.add(new char[15000]);
            case 8 -> kept.add(new byte[30000]);
            case 9 -> kept.add(new int[7500]);
            case 10 -> kept.add(new long[3750]);
            case 11 -> kept.add(new char[15000]);
            case 12 -> kept.add(new byte[30000]);
            case 13 -> kept.add(new int[7500]);
            case 14 -> kept.add(new long[3750]);
            case 15 -> kept.add(new char[15000]);
            case 16 -> kept.add(new byte[30000]);
            case 17 -> kept.add(new int[7500]);
            case 18 -> kept.add(new long[3750]);
            case 19 -> kept.add(new char[15000]);
            case 20 -> kept.add(new byte[30000]);
            case 21 -> kept.add(new int[7500]);
            case 22 -> kept.add(new long[3750]);
            case 23 -> kept.add(new char[15000]);
            default -> throw new AssertionError();
        }
    }

    public static void main(String[] args) throws Exception {
        Service.run(5, ManyLines::handle);
    }
}
