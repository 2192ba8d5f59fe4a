import com.google.common.eventbus.EventBus;
import com.google.common.eventbus.Subscribe;

/** Views that subscribe to Guava's EventBus and never leave it. */
public class EventBusSubscribers {
    static final EventBus bus = new EventBus();

    public static final class View {
        final int[] pixels = new int[80_000];

        @Subscribe
        public void redraw(String event) { pixels[0] = event.length(); }
    }

    static void handle(long number) throws Exception {
        if (number % 10 == 0) bus.register(new View());
    }

    public static void main(String[] args) throws Exception {
        Service.run(10, EventBusSubscribers::handle);
    }
}
