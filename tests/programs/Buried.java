/** Serves Leaky's commands from the bottom of a deep stack, whose other pages nothing touches. */
public class Buried {
    static void descend(int frames) throws Exception {
        if (frames > 1) {
            descend(frames - 1);
        } else {
            Leaky.main(new String[0]);
        }
    }

    public static void main(String[] args) throws Exception { descend(1000); }
}
