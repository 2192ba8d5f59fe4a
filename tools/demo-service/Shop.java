package demo;

import java.util.HashMap;
import java.util.Map;

/** A service with a leak: it keeps every visitor's session. Most of what it allocates is harmless garbage. */
public class Shop {
    static class Session {
        final long[] viewedProducts = new long[128];
        final String visitor;

        Session(String visitor) { this.visitor = visitor; }
    }

    private final Map<String, Session> sessions = new HashMap<>();

    Session openSession(String visitor) {
        return sessions.computeIfAbsent(visitor, Session::new);
    }

    static String renderPage(Session session) {
        StringBuilder page = new StringBuilder("<h1>Hello, ").append(session.visitor).append("</h1>");
        for (int product = 0; product < 200; product++) page.append("<li>Product ").append(product).append("</li>");
        return page.toString();
    }

    int handleRequest(long number) {
        return renderPage(openSession("visitor-" + number)).length();
    }

    public static void main(String[] args) throws InterruptedException {
        Shop shop = new Shop();
        System.out.println("ready");
        for (long number = 0; number < 1_000_000; number++) {
            shop.handleRequest(number);
            if (number % 20 == 0) Thread.sleep(1);
        }
    }
}
