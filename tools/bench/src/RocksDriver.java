import java.nio.ByteBuffer;
import java.util.Random;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksIterator;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** A unit writes a batch of 20 values to RocksDB, reads 200, and scans 100. The data is twice the block cache. */
public class RocksDriver {
    static final int KEYS = 150_000;
    static final Random RANDOM = new Random(1);
    static final byte[] VALUE = new byte[400];

    static byte[] key(int number) { return ByteBuffer.allocate(16).putInt(number).array(); }

    static void write(RocksDB database, WriteOptions options, int first, int count) throws Exception {
        try (WriteBatch batch = new WriteBatch()) {
            for (int number = first; number < first + count; number++) {
                RANDOM.nextBytes(VALUE);
                batch.put(key(number), VALUE);
            }
            database.write(options, batch);
        }
    }

    public static void main(String[] args) throws Exception {
        RocksDB database = RocksDB.open(new Options().setCreateIfMissing(true), "database");
        WriteOptions options = new WriteOptions();
        for (int first = 0; first < KEYS; first += 1000) write(database, options, first, 1000);
        database.compactRange();
        Units.serve(1, () -> {
            write(database, options, RANDOM.nextInt(KEYS - 20), 20);
            for (int read = 0; read < 200; read++) database.get(key(RANDOM.nextInt(KEYS)));
            try (RocksIterator rows = database.newIterator()) {
                rows.seek(key(RANDOM.nextInt(KEYS)));
                for (int row = 0; row < 100 && rows.isValid(); row++, rows.next()) rows.value();
            }
        });
    }
}
