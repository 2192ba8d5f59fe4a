import java.lang.reflect.Proxy;

/** Proxy classes in class loaders of their own, each dropped after 3 s. */
public class ClosedPlugins {
    static final Object[] plugins = new Object[15];

    static void handle(long number) throws Exception {
        if (number % 10 != 0) return;
        byte[] state = new byte[200_000];
        plugins[(int) (number / 10 % plugins.length)] = Proxy.newProxyInstance(new ClassLoader() {},
            new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> state);
    }

    public static void main(String[] args) throws Exception {
        Service.run(4, ClosedPlugins::handle);
    }
}
