import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;

/** A map with a fixed set of keys, whose values are overwritten at random. */
public class ProfilesOverwritten {
    static final Random random = new Random();
    static final Map<Integer, char[]> profiles = new ConcurrentHashMap<>();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 10; i++) profiles.put(random.nextInt(6000), new char[3000]);
    }

    public static void main(String[] args) throws Exception {
        Service.run(90, ProfilesOverwritten::handle);
    }
}
