import java.lang.reflect.Method;

/** "run THREADS KIB": each virtual thread allocates inside a continuation of its own, as a generator would. */
public class NestedContinuation {
    static void outer(int kib) {
        try {
            Class<?> scope = Class.forName("jdk.internal.vm.ContinuationScope");
            Class<?> type = Class.forName("jdk.internal.vm.Continuation");
            Runnable body = () -> VirtualThreads.allocate(kib);
            Method run = type.getMethod("run");
            run.invoke(type.getConstructor(scope, Runnable.class)
                .newInstance(scope.getConstructor(String.class).newInstance("inner"), body));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        new Commands().action("run", words -> {
            int kib = Integer.parseInt(words[1]);
            for (int i = Integer.parseInt(words[0]); i > 0; i--) Thread.startVirtualThread(() -> outer(kib)).join();
        }).serve();
    }
}
