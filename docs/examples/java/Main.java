import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;

/** Places an order, retries it, and then reuses its key for something else. Reads JDBC_URL. */
public class Main {
    public static void main(String[] args) throws SQLException {
        Orders orders = IdempotentProxy.wrap(Orders.class, new JdbcOrders());
        try (Connection db = DriverManager.getConnection(System.getenv("JDBC_URL"))) {
            System.out.println(orders.create(db, 7, "click-1", new Orders.Item("tea", 2)));
            System.out.println(orders.create(db, 7, "click-1", new Orders.Item("tea", 2)));
            try {
                orders.create(db, 7, "click-1", new Orders.Item("teapot", 1));
            } catch (SQLException error) {
                if (!"ID002".equals(error.getSQLState())) throw error;
                System.out.println("Refused: the key was used for another order");
            }
        }
    }
}
