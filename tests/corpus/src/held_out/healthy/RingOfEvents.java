/** The last 16,384 events, in a ring that takes 27 s to go round. */
public class RingOfEvents {
    static final String[] ring = new String[16_384];

    static void handle(long number) throws Exception {
        for (int i = 0; i < 12; i++) ring[(int) ((12 * number + i) % ring.length)] = "event ".repeat(400) + number;
    }

    public static void main(String[] args) throws Exception {
        Service.run(30, RingOfEvents::handle);
    }
}
