import com.fasterxml.jackson.databind.ObjectMapper;
import java.lang.annotation.Annotation;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Savepoint;
import java.util.Arrays;
import java.util.Objects;

/** Puts idem_claim and idem_finish around each {@link Idempotent} method, in its transaction. */
public record IdempotentProxy(Object target) implements InvocationHandler {
    private static final ObjectMapper JSON = new ObjectMapper();

    public static <T> T wrap(Class<T> type, T target) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, new IdempotentProxy(target)));
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] args) throws Throwable {
        if (!method.isAnnotationPresent(Idempotent.class)) return callTarget(method, args);

        // Inside the caller's transaction, a savepoint takes the claim back if the method throws.
        Connection db = (Connection) args[0];
        Savepoint nested = db.getAutoCommit() ? null : db.setSavepoint();
        db.setAutoCommit(false);
        try {
            Object result = callOnce(db, method, args);
            if (nested == null) db.commit(); else db.releaseSavepoint(nested);
            return result;
        } catch (Throwable failure) {
            if (nested == null) db.rollback(); else db.rollback(nested);
            throw failure;
        } finally {
            if (nested == null && !db.isClosed()) db.setAutoCommit(true);
        }
    }

    private Object callOnce(Connection db, Method method, Object[] args) throws Throwable {
        try (var claim = db.prepareStatement("SELECT * FROM idem_claim(?, ?, ?::jsonb, tenant => ?)");
                var finish = db.prepareStatement("SELECT idem_finish(?, ?::jsonb)")) {
            claim.setString(1, method.getAnnotation(Idempotent.class).value());
            claim.setString(2, argument(method, args, Idempotent.Key.class, null));
            claim.setString(3, JSON.writeValueAsString(Arrays.copyOfRange(args, 1, args.length)));
            claim.setString(4, argument(method, args, Idempotent.Tenant.class, ""));
            ResultSet row = claim.executeQuery();
            row.next();
            if (!row.getBoolean("acquired")) {
                var resultType = JSON.constructType(method.getGenericReturnType());
                return JSON.readValue(row.getString("response"), resultType);
            }

            Object result = callTarget(method, args);
            finish.setString(1, row.getString("ticket"));
            finish.setString(2, JSON.writeValueAsString(result));
            finish.execute();
            return result;
        }
    }

    private Object callTarget(Method method, Object[] args) throws Throwable {
        try {
            return method.invoke(target, args);
        } catch (InvocationTargetException wrapper) {
            throw wrapper.getCause();
        }
    }

    /** A null argument stays null, which idem_claim refuses; "null" would be one shared key. */
    private static String argument(
            Method method, Object[] args, Class<? extends Annotation> mark, String absent) {
        for (int i = 0; i < args.length; i++) {
            if (method.getParameters()[i].isAnnotationPresent(mark)) {
                return Objects.toString(args[i], null);
            }
        }
        return absent;
    }
}
