import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;

/** The business logic, which knows nothing of duplicates. */
public class JdbcOrders implements Orders {
    @Override
    public Order create(Connection db, long user, String key, Item item) throws SQLException {
        try (var insert = db.prepareStatement(
                "INSERT INTO orders (user_id, sku, quantity) VALUES (?, ?, ?) RETURNING id")) {
            insert.setLong(1, user);
            insert.setString(2, item.sku());
            insert.setInt(3, item.quantity());
            ResultSet row = insert.executeQuery();
            row.next();
            return new Order(row.getLong("id"), item);
        }
    }
}
