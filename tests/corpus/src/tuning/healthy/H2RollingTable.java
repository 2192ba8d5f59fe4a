import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;

/** An H2 table in memory, whose oldest row goes as a new one comes. */
public class H2RollingTable {
    static PreparedStatement insert, delete;

    static void handle(long number) throws Exception {
        insert.setLong(1, number);
        insert.setBytes(2, new byte[20_000]);
        insert.execute();
        delete.setLong(1, number - 600);
        delete.execute();
    }

    public static void main(String[] args) throws Exception {
        Connection database = DriverManager.getConnection("jdbc:h2:mem:");
        database.createStatement().execute("create table events(id bigint primary key, body varbinary(20000))");
        insert = database.prepareStatement("insert into events values(?, ?)");
        delete = database.prepareStatement("delete from events where id = ?");
        Service.run(15, H2RollingTable::handle);
    }
}
