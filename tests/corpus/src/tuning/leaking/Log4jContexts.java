import org.apache.log4j.NDC;

/** Log4j 1.2.17 keeps the diagnostic context of each thread that has ended. */
public class Log4jContexts {
    static void handle(long number) throws Exception {
        Thread worker = new Thread(() -> NDC.push("request ".repeat(4000) + number));
        worker.start();
        worker.join();
    }

    public static void main(String[] args) throws Exception {
        Service.run(2, Log4jContexts::handle);
    }
}
