import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.util.ArrayList;
import java.util.List;

/** Prepared statements of H2 that a list keeps, each with its parameter. */
public class H2UnclosedStatements {
    static final List<PreparedStatement> open = new ArrayList<>();
    static Connection database;

    static void handle(long number) throws Exception {
        PreparedStatement query = database.prepareStatement("select length(?) + " + number);
        query.setString(1, "text ".repeat(5000) + number);
        query.execute();
        open.add(query);
    }

    public static void main(String[] args) throws Exception {
        database = DriverManager.getConnection("jdbc:h2:mem:");
        Service.run(3, H2UnclosedStatements::handle);
    }
}
