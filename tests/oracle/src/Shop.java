import jakarta.servlet.http.HttpServlet;
import java.security.Provider;
import java.security.Security;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** The web application of Redeployments. */
@SuppressWarnings("serial")
public class Shop extends HttpServlet {
    record Article(String name, byte[] picture) {}

    static final class Poller implements Runnable {
        @Override
        public void run() {
            while (true) LockSupport.park();
        }
    }

    static final class Ciphers extends Provider {
        Ciphers() { super("shop-" + System.nanoTime(), "1", ""); }
    }

    static final List<Article> ARTICLES = new ArrayList<>();
    static final ThreadLocal<Article> LAST_SEEN = new ThreadLocal<>();

    @Override
    public void init() {
        for (Class<?> loaded : List.of(Poller.class, Ciphers.class)) loaded.getModifiers();
        for (int id = 0; id < 5000; id++) ARTICLES.add(new Article(Integer.toString(100_000 + id), new byte[500]));
        switch (getInitParameter("mistake")) {
            case "thread-local" -> LAST_SEEN.set(new Article(null, null));
            case "thread" -> new Thread(new Poller(), "poller").start();
            case "provider" -> Security.addProvider(new Ciphers());
            default -> {}
        }
    }
}
