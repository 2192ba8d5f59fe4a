package heapsnoop.junit;

import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.platform.commons.support.AnnotationSupport;

/** Carries out {@link HeapCheck}. A recording is kept only if its rules did not pass. */
final class HeapCheckExtension implements InvocationInterceptor {
    @Override
    public void interceptTestMethod(Invocation<Void> test, ReflectiveInvocationContext<Method> method,
            ExtensionContext context) throws Throwable {
        HeapCheck check = AnnotationSupport.findAnnotation(method.getExecutable(), HeapCheck.class).orElseThrow();
        Heapsnoop heapsnoop = new Heapsnoop(context.getConfigurationParameter("heapsnoop.path").orElse("heapsnoop"),
                context.getConfigurationParameter("heapsnoop.sudo", Boolean::parseBoolean).orElse(false));
        Path directory = Files.createTempDirectory("heapsnoop-junit-");
        Path file = directory.resolve("test.hsnp");

        boolean passed = true;
        try {
            Heapsnoop.Recorder recorder = heapsnoop.record(file, check.interval());
            try (recorder) {
                test.proceed();
            }
            Heapsnoop.Verdict verdict = heapsnoop.check(file, check.value());
            passed = verdict.passed;
            if (!passed) throw new AssertionError(verdict.text + "Recording: " + file);
        } finally {
            if (passed) {
                Files.deleteIfExists(file);
                Files.delete(directory);
            }
        }
    }

    @Override
    public void interceptTestTemplateMethod(Invocation<Void> test,
            ReflectiveInvocationContext<Method> method, ExtensionContext context) throws Throwable {
        interceptTestMethod(test, method, context);
    }
}
