import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;

/** A unit allocates and frees 100,000 blocks of the given size, as direct buffers do. */
public class MallocLoop {
    static final MethodHandle ALLOCATE = unsafe("allocateMemory", long.class), FREE = unsafe("freeMemory", void.class);

    static MethodHandle unsafe(String name, Class<?> result) {
        try {
            Field unsafe = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
            unsafe.setAccessible(true);
            return MethodHandles.lookup().bind(unsafe.get(null), name, MethodType.methodType(result, long.class));
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException(error);
        }
    }

    public static void main(String[] args) throws Exception {
        long bytes = Long.parseLong(args[0]);
        Units.serve(1, () -> {
            try {
                for (int pair = 0; pair < 100_000; pair++) FREE.invokeExact((long) ALLOCATE.invokeExact(bytes));
            } catch (Throwable error) {
                throw new IllegalStateException(error);
            }
        });
    }
}
