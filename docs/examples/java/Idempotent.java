import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a method of an interface that takes effect once for each key. Its first parameter is the
 * Connection that it writes through; the others, as JSON, are the request.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Idempotent {
    /** The scope, which names the operation. */
    String value();

    /** Marks the parameter that is the idempotency key. */
    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.PARAMETER)
    @interface Key {}

    /** Marks the parameter, if any, that says whose key it is. */
    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.PARAMETER)
    @interface Tenant {}
}
