import org.springframework.util.AntPathMatcher;

/** Spring 3.2.4 keeps a matcher for every path pattern that it has seen. */
public class SpringPathPatterns {
    static final AntPathMatcher matcher = new AntPathMatcher();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 25; i++) {
            String path = "/order-" + number + "-" + i;
            Service.sink = matcher.match(path + "*", path);
        }
    }

    public static void main(String[] args) throws Exception {
        Service.run(2, SpringPathPatterns::handle);
    }
}
