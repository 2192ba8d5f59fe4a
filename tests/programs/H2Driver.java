import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;

/** A unit is 500 orders in an in-memory H2 database: inserts, updates, deletes, joins and a report. */
public class H2Driver {
    static final int CUSTOMERS = 1000;
    static final int KEPT_ORDERS = 5000;
    static final int ORDERS_PER_UNIT = 500;

    final Connection database = DriverManager.getConnection("jdbc:h2:mem:shop");
    final Random random = new Random(1);
    int orders;

    H2Driver() throws SQLException {
        try (Statement statement = database.createStatement()) {
            statement.execute("CREATE TABLE customers(id INT PRIMARY KEY, name VARCHAR, spent DECIMAL(14, 2))");
            statement.execute("CREATE TABLE orders(id INT PRIMARY KEY, customer INT REFERENCES customers, "
                + "item VARCHAR, price DECIMAL(8, 2))");
        }
        for (int id = 0; id < CUSTOMERS; id++) execute("INSERT INTO customers VALUES(?, ?, 0)", id, "customer " + id);
        database.setAutoCommit(false);
    }

    void execute(String sql, Object... values) throws SQLException {
        try (PreparedStatement statement = database.prepareStatement(sql)) {
            for (int i = 0; i < values.length; i++) statement.setObject(i + 1, values[i]);
            if (!statement.execute()) return;
            try (ResultSet rows = statement.getResultSet()) {
                while (rows.next()) rows.getString(1);
            }
        }
    }

    void order() throws SQLException {
        int customer = random.nextInt(CUSTOMERS);
        BigDecimal price = BigDecimal.valueOf(random.nextInt(100_000), 2);
        execute("INSERT INTO orders VALUES(?, ?, ?, ?)", orders, customer, "item " + random.nextInt(200), price);
        execute("UPDATE customers SET spent = spent + ? WHERE id = ?", price, customer);
        execute("DELETE FROM orders WHERE id = ?", orders - KEPT_ORDERS);
        execute("SELECT item, name, price FROM orders JOIN customers c ON c.id = customer WHERE c.id = ? "
            + "ORDER BY price DESC", customer);
        database.commit();
        orders++;
    }

    void unit() throws SQLException {
        for (int i = 0; i < ORDERS_PER_UNIT; i++) order();
        execute("SELECT item, SUM(price) AS total FROM orders GROUP BY item ORDER BY total DESC LIMIT 10");
    }

    public static void main(String[] args) throws Exception {
        Units.serve(1, new H2Driver()::unit);
    }
}
