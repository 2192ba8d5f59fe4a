import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.stream.Stream;
import org.springframework.boot.loader.launch.JarLauncher;

/** Runs the service in tests/spring-shop. A unit is 100 requests, which curl sends over four connections. */
public class SpringDriver {
    static final int REQUESTS_PER_UNIT = 100;

    static void load(int port, int units) throws Exception {
        String urls = "http://127.0.0.1:" + port + "/products?word=STEEL+3&page=[1-" + units * REQUESTS_PER_UNIT + "]";
        Process curl = new ProcessBuilder("curl", "--no-progress-meter", "--noproxy", "*", "--fail", "--fail-early",
            "--parallel", "--parallel-immediate", "--parallel-max", "4", urls)
            .redirectOutput(Redirect.DISCARD).redirectError(Redirect.INHERIT).start();
        if (curl.waitFor() != 0) throw new IllegalStateException("a request has failed");
    }

    static int freePort() throws Exception {
        try (ServerSocket socket = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    public static void main(String[] args) throws Exception {
        int port = freePort();
        Stream<String> options = Stream.of("--server.port=" + port, "--logging.level.root=off",
            "--server.tomcat.max-keep-alive-requests=-1");
        JarLauncher.main(Stream.concat(options, Stream.of(args)).toArray(String[]::new));
        Units.serve(units -> load(port, units));
        System.exit(0);
    }
}
