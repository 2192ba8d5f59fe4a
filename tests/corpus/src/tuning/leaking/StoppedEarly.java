import java.util.LinkedList;
import java.util.List;

/** Keeps 4 MB/s for the first 12 s of the recording, while other work goes on. */
public class StoppedEarly {
    static final List<Object> kept = new LinkedList<>();

    static void handle(long number) throws Exception {
        if (Service.recordedSeconds() == 0 || Service.recordedSeconds() > 12) return;
        for (int i = 0; i < 8; i++) kept.add(new byte[10_000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(0, StoppedEarly::handle);
    }
}
