import java.nio.file.Path;
import org.apache.catalina.Context;
import org.apache.catalina.Wrapper;
import org.apache.catalina.startup.Tomcat;

/**
 * Tomcat with Shop in the directory "application". "deploy MISTAKE" deploys a copy that makes that mistake, and
 * so leaks its class loader once it is replaced in turn: "thread-local", "thread", "provider" or "none".
 */
public class Redeployments {
    final Tomcat tomcat = new Tomcat();
    final Path application = Path.of("application").toAbsolutePath();
    Context context;

    Redeployments() throws Exception {
        tomcat.setBaseDir("tomcat");
        tomcat.setSilent(true);
        tomcat.getHost();
        tomcat.start();
    }

    void deploy(String mistake) throws Exception {
        if (context != null) tomcat.getHost().removeChild(context);
        context = tomcat.addContext("", application.toString());
        Wrapper servlet = Tomcat.addServlet(context, "shop", "Shop");
        servlet.addInitParameter("mistake", mistake);
        ClassLoader own = context.bind(null);
        servlet.load();
        context.unbind(own);
    }

    public static void main(String[] args) throws Exception {
        Redeployments server = new Redeployments();
        new Commands().action("deploy", arguments -> server.deploy(arguments[0])).serve();
        System.exit(0);
    }
}
