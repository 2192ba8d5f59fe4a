import java.util.ArrayDeque;
import java.util.Deque;

/** An editor that keeps a copy of its 4 MB of pages every 2.5 s. */
public class UndoHistory {
    static final Deque<char[][]> history = new ArrayDeque<>();

    static void handle(long number) throws Exception {
        if (number % 125 == 60) history.push(new char[500][4000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(6, UndoHistory::handle);
    }
}
