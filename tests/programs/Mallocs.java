import java.util.concurrent.atomic.AtomicLong;

/** Calls malloc and its kin through the JNI library that its argument names, which "load" loads. */
public class Mallocs {
    /** Allocates blocks by the function of that name, and keeps them. */
    static native void keep(String function, int blocks, int bytes);
    /** Frees the oldest blocks, each by the function that suits it, or by a pointer from dlsym. */
    static native void release(int blocks, boolean byPointer);
    static native void keepOnOwnThread(int blocks, int bytes);
    /** Makes the one block that it keeps that much larger, with realloc. */
    static native void enlarge(int bytes);
    /** Unmaps the given 32nds of each mapping that is kept. */
    static native void unmap(int from, int to);
    /** Allocates and frees. Returns the nanoseconds that it took. */
    static native long churn(long pairs, int bytes);
    static native void churnByPointer(int bytes);
    /** Returns whether the child could allocate and list its libraries, and has exited. */
    static native boolean fork();
    /** No library has it, so each call makes the JVM look for it. */
    static native void missing();
    /** Loads the library, calls it to allocate, frees that, waits, and unloads it. */
    static native boolean visit(String library, int stayMs);
    /** Loads the library so that its own symbols come first, and asks it whether its operators are called. */
    static native boolean reachesOwnOperators(String library, boolean forArray);
    /** Says what an operator new that fails has called and thrown. */
    static native String askTooMuch();
    /** Whether this library's calls of malloc go anywhere else. */
    static native boolean isRedirected();
    static native boolean areOperatorsRedirected();

    static final AtomicLong ROUNDS = new AtomicLong();
    static volatile boolean hasFailed;

    static void leak(String function, int blocks, int bytes) { keep(function, blocks, bytes); }
    static void older(int blocks, int bytes) { keep("malloc", blocks, bytes); }

    /** Adds a block each 2 ms, and frees the oldest if `evicts`. */
    static void cache(int steps, boolean evicts, boolean byPointer) throws InterruptedException {
        for (int step = 0; step < steps; step++) {
            keep("malloc", 1, 64 << 10);
            if (evicts) release(1, byPointer);
            Thread.sleep(2);
        }
    }

    /** Adds a block each 2 ms by that function, beside a cache that replaces older ones if `hasCache`. */
    static void trickle(String function, int steps, boolean hasCache) throws InterruptedException {
        for (int step = 0; step < steps; step++) {
            keep(function, 1, 96 << 10);
            if (hasCache) cache(1, true, false);
            else Thread.sleep(2);
        }
    }

    static void append(int steps) throws InterruptedException {
        for (int step = 0; step < steps; step++) {
            enlarge(64 << 10);
            Thread.sleep(3);
        }
    }

    /** A cache that replaces older blocks, beside blocks that are freed through a pointer. */
    static void both(int steps) throws InterruptedException {
        for (int step = 0; step < steps; step++) {
            cache(1, true, false);
            churnByPointer(128 << 10);
        }
    }

    /** Each block that is freed through a pointer leaves its address to one that stays. */
    static void replaceUnseen(int blocks, int bytes) {
        for (int block = 0; block < blocks; block++) {
            churnByPointer(bytes);
            keep("new[]", 1, bytes);
        }
    }

    static void forever(Runnable work) {
        Thread thread = new Thread(() -> {
            for (; ; ROUNDS.incrementAndGet()) work.run();
        });
        thread.setDaemon(true);
        thread.start();
    }

    /** Everything at once: blocks, mappings, threads, forks, and a library that comes and goes. */
    static void stress(String plugin) {
        forever(() -> {
            for (String function : "malloc calloc realloc new mmap mremap strdup".split(" ")) keep(function, 8, 70_000);
            release(56, false);
            churn(1000, 200);
            keepOnOwnThread(1, 100);
            release(1, false);
            pause();
        });
        forever(() -> {
            hasFailed |= !visit(plugin, 0) || !fork();
            pause();
        });
    }

    static boolean forkDuringLookups(int forks) {
        forever(() -> {
            try {
                missing();
            } catch (UnsatisfiedLinkError expected) {
                return;
            }
        });
        return java.util.stream.IntStream.range(0, forks).allMatch(each -> fork());
    }

    static void pause() { java.util.concurrent.locks.LockSupport.parkNanos(1_000_000); }

    static int number(String[] arguments, int index) { return Integer.parseInt(arguments[index]); }

    public static void main(String[] args) throws Exception {
        new Commands()
            .action("load", words -> System.load(args[0]))
            .action("leak", words -> leak(words[0], number(words, 1), number(words, 2)))
            .action("older", words -> older(number(words, 0), number(words, 1)))
            .action("thread", words -> keepOnOwnThread(number(words, 0), number(words, 1)))
            .action("release", words -> release(number(words, 0), false))
            .action("unmap", words -> unmap(number(words, 0), number(words, 1)))
            .action("cache", words -> cache(number(words, 0), !words[1].equals("grows"), words[1].equals("unseen")))
            .action("both", words -> both(number(words, 0)))
            .action("trickle", words -> trickle(words[0], number(words, 1), words.length > 2))
            .action("append", words -> append(number(words, 0)))
            .action("stress", words -> stress(words[0]))
            .query("churn", words -> churn(Long.parseLong(words[0]), number(words, 1)))
            .query("fork", words -> fork())
            .query("fork-during-lookups", words -> forkDuringLookups(number(words, 0)))
            .query("visit", words -> visit(words[0], number(words, 1)))
            .action("replace", words -> {
                visit(words[0], 0);
                System.load(words[1]);
            })
            .query("own-operators", words -> reachesOwnOperators(words[0], words[1].equals("array")))
            .query("too-much", words -> askTooMuch())
            .query("redirected", words -> isRedirected())
            .query("operators-redirected", words -> areOperatorsRedirected())
            .action("replace-unseen", words -> replaceUnseen(number(words, 0), number(words, 1)))
            .query("rounds", words -> hasFailed ? -1 : ROUNDS.get())
            .serve();
    }
}
