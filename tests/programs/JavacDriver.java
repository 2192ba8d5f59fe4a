import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.StringWriter;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.JavaFileObject.Kind;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** A unit compiles all sources under a directory with this JDK's javac, and discards the classes. */
public class JavacDriver {
    static class DiscardingFileManager extends ForwardingJavaFileManager<JavaFileManager> {
        DiscardingFileManager(JavaFileManager files) { super(files); }

        @Override
        public JavaFileObject getJavaFileForOutput(Location to, String name, Kind kind, FileObject from) {
            return new SimpleJavaFileObject(URI.create("discard:/" + name), kind) {
                @Override
                public OutputStream openOutputStream() { return OutputStream.nullOutputStream(); }
            };
        }
    }

    static void compile(File[] sources) throws IOException {
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        StringWriter log = new StringWriter();
        try (StandardJavaFileManager files = javac.getStandardFileManager(null, null, StandardCharsets.UTF_8)) {
            List<String> options = List.of("-proc:none", "-nowarn");
            JavaFileManager output = new DiscardingFileManager(files);
            if (!javac.getTask(log, output, null, options, null, files.getJavaFileObjects(sources)).call()) {
                throw new IllegalStateException(log.toString());
            }
        }
    }

    public static void main(String[] args) throws Exception {
        File[] sources;
        try (Stream<Path> paths = Files.walk(Path.of(args[0]))) {
            sources = paths.filter(path -> path.toString().endsWith(".java")).sorted().map(Path::toFile)
                .toArray(File[]::new);
        }
        Units.serve(1, () -> compile(sources));
    }
}
