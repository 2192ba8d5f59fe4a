import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.zip.Deflater;
import org.rocksdb.RocksDB;
import org.rocksdb.WriteBatch;

/**
 * Five ways to lose memory outside the heap, each with its repair. The arguments are the way, and "leaking" or
 * "repaired". "run STEPS" takes that many steps, 2 ms apart, and answers with the bytes that they have lost.
 */
public class OffHeapLeaks {
    static final int BLOCK = 64 << 10;
    /** zlib's window, its two hash tables, its pending output, and its state. */
    static final int DEFLATER_BYTES = 4 * BLOCK + 6000;
    static final byte[] DATA = new byte[BLOCK];
    static final List<Object> KEPT = new ArrayList<>();
    static volatile Object sink;
    static boolean isLeaking;

    static long netty() {
        long before = PooledByteBufAllocator.DEFAULT.metric().usedDirectMemory();
        ByteBuf buffer = PooledByteBufAllocator.DEFAULT.directBuffer(BLOCK).writeBytes(DATA);
        if (!isLeaking) buffer.release();
        return PooledByteBufAllocator.DEFAULT.metric().usedDirectMemory() - before;
    }

    static long direct() {
        ByteBuffer buffer = ByteBuffer.allocateDirect(BLOCK).put(DATA);
        if (isLeaking) KEPT.add(buffer);
        return BLOCK;
    }

    static long deflater() {
        Deflater deflater = new Deflater();
        deflater.setInput(DATA, 0, 2000);
        deflater.finish();
        deflater.deflate(new byte[512]);
        if (isLeaking) KEPT.add(deflater);
        else deflater.end();
        return DEFLATER_BYTES;
    }

    static long rocks() throws Exception {
        WriteBatch batch = new WriteBatch();
        batch.put(new byte[8], DATA);
        if (!isLeaking) batch.close();
        return BLOCK;
    }

    /** By reflection, so that JDK 17 compiles it. */
    static long ffm() throws Exception {
        Class<?> type = Class.forName("java.lang.foreign.Arena");
        AutoCloseable arena = (AutoCloseable) type.getMethod("ofShared").invoke(null);
        Object segment = type.getMethod("allocate", long.class).invoke(arena, BLOCK);
        Class.forName("java.lang.foreign.MemorySegment").getMethod("fill", byte.class).invoke(segment, (byte) 1);
        if (!isLeaking) arena.close();
        return BLOCK;
    }

    static long run(String way, int steps) throws Exception {
        long lost = 0;
        for (int step = 0; step < steps; step++) {
            lost += switch (way) {
                case "netty" -> netty();
                case "direct" -> direct();
                case "deflater" -> deflater();
                case "rocks" -> rocks();
                default -> ffm();
            };
            for (int garbage = 0; garbage < 30; garbage++) sink = new byte[1000];
            Thread.sleep(2);
        }
        return isLeaking ? lost : 0;
    }

    public static void main(String[] args) throws Exception {
        new Random(1).nextBytes(DATA);
        isLeaking = args[1].equals("leaking");
        if (args[0].equals("rocks")) RocksDB.loadLibrary();
        new Commands().query("run", arguments -> run(args[0], Integer.parseInt(arguments[0]))).serve();
    }
}
