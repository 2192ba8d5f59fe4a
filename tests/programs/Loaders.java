import static java.lang.Integer.parseInt;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Makes classes of 50 methods, each in a loader of its own. The method GeneratedN.get allocates a GeneratedN[], so a
 * sample's class tells what its frame must be called. As a Java agent, it also redefines every 100th class.
 */
public class Loaders {
    static final int ARRAY_LENGTH = (4096 - 16) / 4;
    static final List<Object> kept = new ArrayList<>();
    static final List<WeakReference<ClassLoader>> dropped = new ArrayList<>();
    static Instrumentation instrumentation;
    static int generated;
    static volatile Object sink;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static void text(DataOutputStream out, String text) throws IOException {
        out.writeByte(1);
        out.writeUTF(text);
    }

    static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) out.writeShort(value);
    }

    static void method(DataOutputStream out, int name, int descriptor, int... code) throws IOException {
        shorts(out, 1, name, descriptor, 1, 7); // public, with one attribute: Code
        out.writeInt(12 + code.length);
        shorts(out, 1, 1, 0, code.length); // stack, locals
        for (int value : code) out.writeByte(value);
        shorts(out, 0, 0);
    }

    static byte[] classFile(String name, boolean redefined) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        shorts(out, 0xcafe, 0xbabe, 0, 52, 14 + 48);
        int index = 1;
        for (String type : List.of(name, "java/lang/Object", "java/util/function/Supplier")) { // classes 2, 4 and 6
            text(out, type);
            out.writeByte(7);
            out.writeShort(index);
            index += 2;
        }
        for (String text : List.of("Code", "<init>", "()V", "get", "()Ljava/lang/Object;")) text(out, text); // 7 to 11
        out.writeByte(12);
        shorts(out, 8, 9);
        out.writeByte(10);
        shorts(out, 4, 12); // 13 is Object.<init>
        for (int i = 0; i < 48; i++) text(out, "unused" + i);

        shorts(out, 0x21, 2, 4, 1, 6, 0, 50);
        method(out, 8, 9, 0x2a, 0xb7, 0, 13, 0xb1); // aload_0, invokespecial, return
        int high = ARRAY_LENGTH >> 8;
        int low = ARRAY_LENGTH & 0xff;
        if (redefined) {
            method(out, 10, 11, 0, 0, 0x11, high, low, 0xbd, 0, 2, 0xb0);
        } else {
            method(out, 10, 11, 0x11, high, low, 0xbd, 0, 2, 0xb0); // sipush, anewarray, areturn
        }
        for (int i = 0; i < 48; i++) method(out, 14 + i, 9, 0xb1);
        out.writeShort(0);
        return bytes.toByteArray();
    }

    static class Loader extends ClassLoader {
        Supplier<?> generate() throws Exception {
            byte[] bytes = classFile("Generated" + generated++, false);
            return (Supplier<?>) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    static void call(Supplier<?> supplier, int calls) {
        for (int i = 0; i < calls; i++) sink = supplier.get();
        sink = null;
    }

    static void throwAway(int calls) throws Exception {
        Loader loader = new Loader();
        dropped.add(new WeakReference<>(loader));
        Supplier<?> supplier = loader.generate();
        call(supplier, calls / 2);
        if (instrumentation != null && generated % 100 == 0) {
            Class<?> type = supplier.getClass();
            instrumentation.redefineClasses(new ClassDefinition(type, classFile(type.getName(), true)));
        }
        call(supplier, calls / 2);
    }

    public static void main(String[] args) throws Exception {
        new Commands()
            // throw-away CLASSES CALLS: each call allocates 4 KiB
            .action("throw-away", words -> {
                for (int i = parseInt(words[0]); i > 0; i--) throwAway(parseInt(words[1]));
            })
            .action("keep", words -> {
                Loader loader = new Loader();
                for (int i = parseInt(words[0]); i > 0; i--) kept.add(loader.generate());
            })
            .query("uncollected", words -> {
                dropped.removeIf(loader -> loader.get() == null);
                return dropped.size();
            })
            .query("unloaded", words -> ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount())
            .query("longest-gap", words -> Heartbeat.takeLongestGapNs())
            .serve();
    }
}
