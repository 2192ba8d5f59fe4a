/** Floods the probe at an address with nonsense, for ever. Its argument is the JNI library that does that. */
public class Flood {
    static native void flood(long probeAddress);

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        new Commands().action("flood", words -> flood(Long.parseLong(words[0]))).serve();
    }
}
