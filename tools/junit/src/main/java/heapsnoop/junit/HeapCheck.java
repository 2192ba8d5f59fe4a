package heapsnoop.junit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.api.parallel.Resources;

/**
 * Records the JVM while a test method runs, and fails the test unless {@code heapsnoop check} passes every rule. The
 * test runs alone, also in a parallel suite. The recording ends with a full collection, while the test's instance is
 * still reachable.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(HeapCheckExtension.class)
@ResourceLock(Resources.GLOBAL)
public @interface HeapCheck {
    /** Rules such as {@code "tlab share of class com.example.Entity > 90%"}. */
    String[] value();

    /** As {@code heapsnoop record -i} takes it. "0" sees every object, and makes the figures exact. */
    String interval() default "0";
}
