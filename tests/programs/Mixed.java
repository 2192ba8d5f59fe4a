/** Allocates 16 MiB a command through the JNI library that its argument names. */
public class Mixed {
    static final int ARRAYS = 16 << 10;

    static native void allocate(int frameBytes);
    static native void callBack();
    static native void fromOwnThread(int times);
    static native void visit(String library);

    static void calledBack() { allocate(100); }

    static void nested() { for (int i = 0; i < ARRAYS; i++) callBack(); }
    static void huge() { for (int i = 0; i < ARRAYS; i++) allocate(40 << 10); }

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        new Commands()
            .action("nested", arguments -> nested())
            .action("huge", arguments -> huge())
            .action("thread", arguments -> fromOwnThread(ARRAYS))
            .action("visit", arguments -> visit(arguments[0]))
            .serve();
    }
}
