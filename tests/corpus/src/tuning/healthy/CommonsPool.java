import java.util.Random;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** A pool of Commons Pool whose connections are replaced after 50 uses. */
public class CommonsPool {
    static final GenericObjectPool<int[]> pool = new GenericObjectPool<>(new Connections());

    static final class Connections extends BasePooledObjectFactory<int[]> {
        static final Random random = new Random();

        @Override
        public int[] create() {
            int[] connection = new int[10_000];
            connection[0] = random.nextInt(20);
            return connection;
        }

        @Override
        public PooledObject<int[]> wrap(int[] connection) { return new DefaultPooledObject<>(connection); }
    }

    static void handle(long number) throws Exception {
        for (int i = 0; i < 40; i++) {
            int[] connection = pool.borrowObject();
            if (++connection[0] < 50) {
                pool.returnObject(connection);
            } else {
                pool.invalidateObject(connection);
                pool.addObject();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        pool.setLifo(false);
        pool.setMaxTotal(500);
        pool.setMaxIdle(500);
        pool.addObjects(500);
        Service.run(60, CommonsPool::handle);
    }
}
