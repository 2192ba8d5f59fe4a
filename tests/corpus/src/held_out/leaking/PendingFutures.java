import java.util.concurrent.CompletableFuture;

/** Stages that wait for a future which never completes. */
public class PendingFutures {
    static final CompletableFuture<Void> shutdown = new CompletableFuture<>();

    static void handle(long number) throws Exception {
        for (int i = 0; i < 6; i++) {
            int[] response = new int[1000];
            shutdown.thenRun(() -> Service.sink = response);
        }
    }

    public static void main(String[] args) throws Exception {
        Service.run(6, PendingFutures::handle);
    }
}
