import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashSet;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;

/** Checks of the Java example. test_annotation.py runs each, and counts the orders that it made. */
public class AnnotationChecks {
    private static final Orders ORDERS = IdempotentProxy.wrap(Orders.class, new JdbcOrders());
    private static final Orders.Item TEA = new Orders.Item("tea", 2);

    /** Fails in Java after its write, which leaves the database's transaction able to commit. */
    private static final Orders FAILING = IdempotentProxy.wrap(Orders.class, (db, user, key, item) -> {
        new JdbcOrders().create(db, user, key, item);
        throw new SQLException("out of stock", "SHOP1");
    });

    public static void main(String[] args) throws Exception {
        try (Connection db = connect()) {
            switch (args[0]) {
                case "storm" -> storm();
                case "tenants" -> tenants(db);
                case "failure" -> failure(db);
                case "nested" -> nested(db);
                default -> throw new IllegalArgumentException(args[0]);
            }
        }
    }

    private static Connection connect() throws SQLException {
        return DriverManager.getConnection(System.getenv("JDBC_URL"));
    }

    private static void assertRaises(String sqlstate, Callable<?> call) throws Exception {
        try {
            throw new AssertionError("expected " + sqlstate + ", but got " + call.call());
        } catch (SQLException error) {
            assert error.getSQLState().equals(sqlstate) : error;
        }
    }

    private static void storm() throws Exception {
        Callable<Orders.Order> click = () -> {
            try (Connection db = connect()) {
                return ORDERS.create(db, 1, "storm", TEA);
            }
        };
        var threads = Executors.newCachedThreadPool();
        var clicks = threads.invokeAll(Collections.nCopies(16, click));
        threads.shutdown();
        var answers = new HashSet<Orders.Order>();
        for (var answer : clicks) answers.add(answer.get());
        assert answers.size() == 1 : answers;
    }

    private static void tenants(Connection db) throws Exception {
        assert !ORDERS.create(db, 1, "shared", TEA).equals(ORDERS.create(db, 2, "shared", TEA));
        assertRaises("22004", () -> ORDERS.create(db, 1, null, TEA));
    }

    private static void failure(Connection db) throws Exception {
        assertRaises("SHOP1", () -> FAILING.create(db, 1, "failure", TEA));
        assertRaises("23514", () -> ORDERS.create(db, 1, "failure", new Orders.Item("tea", 0)));
        ORDERS.create(db, 1, "failure", TEA);
        assert db.getAutoCommit();
    }

    private static void nested(Connection db) throws Exception {
        db.setAutoCommit(false);
        Orders.Order undone = ORDERS.create(db, 1, "nested", TEA);
        db.rollback();
        assertRaises("SHOP1", () -> FAILING.create(db, 1, "nested", TEA));
        db.commit();
        assert !ORDERS.create(db, 1, "nested", TEA).equals(undone);
        db.commit();
    }
}
