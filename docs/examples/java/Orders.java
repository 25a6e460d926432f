import java.sql.Connection;
import java.sql.SQLException;

/** A service with an idempotent method. */
public interface Orders {
    record Item(String sku, int quantity) {}

    record Order(long id, Item item) {}

    @Idempotent("create_order")
    Order create(Connection db, @Idempotent.Tenant long user, @Idempotent.Key String key, Item item)
            throws SQLException;
}
