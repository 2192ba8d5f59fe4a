import java.io.File;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.netbeans.lib.profiler.heap.FieldValue;
import org.netbeans.lib.profiler.heap.GCRoot;
import org.netbeans.lib.profiler.heap.Heap;
import org.netbeans.lib.profiler.heap.HeapFactory;
import org.netbeans.lib.profiler.heap.Instance;
import org.netbeans.lib.profiler.heap.JavaClass;
import org.netbeans.lib.profiler.heap.ObjectArrayInstance;
import org.netbeans.lib.profiler.heap.ObjectFieldValue;
import org.netbeans.lib.profiler.heap.PrimitiveArrayInstance;

/**
 * Usage: DumpSizes DUMP HISTOGRAM. Prints "TREE KIND CLASS FIELD OBJECTS BYTES CLASS_OBJECTS" for each field: what its
 * values retain in a dominator tree of the dump. The tree "library" is NetBeans' own, and "strong"
 * is that of StrongGraph. A dump does not tell the sizes of objects, so these come from jcmd's histogram, and assume
 * compressed pointers. Class objects count no bytes.
 */
public class DumpSizes {
    static final int ARRAY_HEADER_BYTES = 16;
    static final Map<String, Integer> ELEMENT_BYTES =
        Map.of("boolean[]", 1, "byte[]", 1, "char[]", 2, "short[]", 2, "long[]", 8, "double[]", 8);

    record Amount(long objects, long bytes, long classObjects) {
        Amount plus(Amount other) {
            return new Amount(objects + other.objects, bytes + other.bytes, classObjects + other.classObjects);
        }
    }

    final Heap heap;
    final Map<String, Long> instanceBytes = new HashMap<>();
    final Map<Long, List<Long>> dominated = new HashMap<>();
    final Set<String> fieldsAbove = new HashSet<>();
    final Map<String, Amount> retained = new HashMap<>();

    DumpSizes(File dump, Path histogram) throws Exception {
        heap = HeapFactory.createHeap(dump);
        for (String line : Files.readAllLines(histogram)) {
            String[] words = line.trim().split(" +");
            if (!words[0].endsWith(":") || words.length < 4) continue;
            instanceBytes.put(words[3].replace('/', '+'), Long.parseLong(words[2]) / Long.parseLong(words[1]));
        }
    }

    static Object member(Object owner, String name) throws Exception {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }

    /** The library's interface gives only sums of its own sizes. */
    Map<Long, Long> librarysDominators() throws Exception {
        heap.getBiggestObjectsByRetainedSize(1);
        Object tree = member(heap, "domTree"), entries = member(heap, "idToOffsetMap");
        Method entry = entries.getClass().getDeclaredMethod("get", long.class);
        entry.setAccessible(true);
        Method dominator = tree.getClass().getDeclaredMethod("getIdomId", long.class,
            Class.forName(entries.getClass().getName() + "$Entry"));
        dominator.setAccessible(true);
        Set<Long> ids = new HashSet<>();
        for (Iterator<?> all = heap.getAllInstancesIterator(); all.hasNext();) {
            ids.add(((Instance) all.next()).getInstanceId());
        }
        for (Object type : heap.getAllClasses()) ids.add(((JavaClass) type).getJavaClassId());
        Map<Long, Long> dominators = new HashMap<>();
        for (long id : ids) dominators.put(id, (Long) dominator.invoke(tree, id, entry.invoke(entries, id)));
        return dominators;
    }

    Amount ownAmount(Instance object) {
        String type = object.getJavaClass().getName();
        if (type.equals("java.lang.Class")) return new Amount(1, 0, 1);
        if (!type.endsWith("[]")) return new Amount(1, instanceBytes.get(type), 0);
        long length = object instanceof ObjectArrayInstance array
            ? array.getLength() : ((PrimitiveArrayInstance) object).getLength();
        return new Amount(1, (ARRAY_HEADER_BYTES + length * ELEMENT_BYTES.getOrDefault(type, 4) + 7) / 8 * 8, 0);
    }

    /** By the ids of their values. A field that leads to the object's own class is part of a run, and has no figure. */
    Map<Long, String> fieldsOf(Instance object) {
        JavaClass mirrored = heap.getJavaClassByID(object.getInstanceId());
        String owner = mirrored != null ? "static " + mirrored.getName() : "field " + object.getJavaClass().getName();
        Map<Long, String> fields = new HashMap<>();
        for (Object each : mirrored != null ? mirrored.getStaticFieldValues() : object.getFieldValues()) {
            Instance value = each instanceof ObjectFieldValue field ? field.getInstance() : null;
            if (value == null || (mirrored == null && value.getJavaClass().equals(object.getJavaClass()))) continue;
            fields.put(value.getInstanceId(), owner + " " + ((FieldValue) each).getField().getName());
        }
        return fields;
    }

    Amount sum(long id) {
        Instance object = heap.getInstanceByID(id);
        Amount amount = ownAmount(object);
        if (!dominated.containsKey(id)) return amount;
        Map<Long, String> fields = fieldsOf(object);
        for (long child : dominated.get(id)) {
            String field = fields.get(child);
            boolean isOutermost = field != null && fieldsAbove.add(field);
            Amount its = sum(child);
            amount = amount.plus(its);
            if (!isOutermost) continue;
            fieldsAbove.remove(field);
            retained.merge(field, its, Amount::plus);
        }
        return amount;
    }

    /** The dominator of a root is 0. */
    void print(String tree, Map<Long, Long> dominators) {
        dominated.clear();
        retained.clear();
        dominators.forEach((id, above) -> dominated.computeIfAbsent(above, key -> new ArrayList<>()).add(id));
        dominated.get(0L).forEach(this::sum);
        retained.forEach((field, amount) -> System.out.println(
            tree + " " + field + " " + amount.objects + " " + amount.bytes + " " + amount.classObjects));
    }

    public static void main(String[] args) throws Exception {
        DumpSizes sizes = new DumpSizes(new File(args[0]), Path.of(args[1]));
        sizes.print("library", sizes.librarysDominators());
        sizes.print("strong", new StrongGraph(sizes.heap).dominators());
    }

    /**
     * The references that docs/why.md calls strongest: none from a local variable, from the JVM's own roots or to a
     * referent, and none to a running thread or to a class that is never unloaded.
     */
    static final class StrongGraph {
        static final String CONSTANTS = "<resolved_references>";
        static final Set<String> WEAK_FIELDS = Set.of("referent", "discovered");

        final Heap heap;
        final Map<Long, List<Long>> constantsByLoader = new HashMap<>();
        final Set<Long> ownRoots = new HashSet<>();
        final List<Long> roots = new ArrayList<>();

        StrongGraph(Heap heap) {
            this.heap = heap;
            for (Object each : heap.getGCRoots()) {
                GCRoot root = (GCRoot) each;
                if (root.getInstance() == null) continue;
                if (root.getKind().equals(GCRoot.THREAD_OBJECT)) ownRoots.add(root.getInstance().getInstanceId());
                if (root.getKind().equals(GCRoot.JNI_GLOBAL)) roots.add(root.getInstance().getInstanceId());
            }
            for (Object each : heap.getAllClasses()) {
                JavaClass type = (JavaClass) each;
                Instance loader = type.getClassLoader();
                boolean isJdks = loader == null || loader.getJavaClass().getName().contains(".ClassLoaders$");
                boolean hasOwnData = type.getName().contains("+0x") && !type.getName().contains("$$Lambda");
                if (hasOwnData) continue;
                if (isJdks) {
                    ownRoots.add(type.getJavaClassId());
                    continue;
                }
                var constants = constantsByLoader.computeIfAbsent(loader.getInstanceId(), id -> new ArrayList<>());
                constants.add(type.getJavaClassId());
                addValues(type.getStaticFieldValues(), field -> field.getName().equals(CONSTANTS), constants);
            }
            roots.addAll(ownRoots);
        }

        static void addValues(List<?> values, Predicate<org.netbeans.lib.profiler.heap.Field> counts, List<Long> to) {
            for (Object each : values) {
                if (!(each instanceof ObjectFieldValue value) || !counts.test(value.getField())) continue;
                if (value.getInstance() != null) to.add(value.getInstance().getInstanceId());
            }
        }

        List<Long> references(long id) {
            if (id == 0) return roots;
            List<Long> to = new ArrayList<>(constantsByLoader.getOrDefault(id, List.of()));
            Instance object = heap.getInstanceByID(id);
            JavaClass mirrored = heap.getJavaClassByID(id);
            if (mirrored != null) {
                addValues(mirrored.getStaticFieldValues(), field -> !field.getName().startsWith("<"), to);
                if (mirrored.getClassLoader() != null) to.add(mirrored.getClassLoader().getInstanceId());
            } else if (object instanceof ObjectArrayInstance array) {
                for (Object each : array.getValues()) {
                    if (each != null) to.add(((Instance) each).getInstanceId());
                }
            } else {
                addValues(object.getFieldValues(), field -> !WEAK_FIELDS.contains(field.getName())
                    || !field.getDeclaringClass().getName().equals("java.lang.ref.Reference"), to);
            }
            to.add(object.getJavaClass().getJavaClassId());
            to.removeIf(ownRoots::contains);
            return to;
        }

        /** By the iteration of Cooper, Harvey and Kennedy, starting from the tree of a breadth-first search. */
        Map<Long, Long> dominators() {
            List<Long> order = new ArrayList<>(List.of(0L));
            Map<Long, Integer> ranks = new HashMap<>(Map.of(0L, 0));
            List<int[]> edges = new ArrayList<>();
            for (int from = 0; from < order.size(); from++) {
                for (long next : references(order.get(from))) {
                    if (ranks.putIfAbsent(next, order.size()) == null) order.add(next);
                    edges.add(new int[] {from, ranks.get(next)});
                }
            }
            int[] above = new int[order.size()];
            for (int i = edges.size() - 1; i >= 0; i--) above[edges.get(i)[1]] = edges.get(i)[0];
            for (boolean hasChanged = true; hasChanged;) {
                hasChanged = false;
                for (int[] edge : edges) {
                    int common = meeting(above, edge[0], above[edge[1]]);
                    hasChanged |= above[edge[1]] != common;
                    above[edge[1]] = common;
                }
            }
            Map<Long, Long> dominators = new HashMap<>();
            for (int rank = 1; rank < above.length; rank++) dominators.put(order.get(rank), order.get(above[rank]));
            return dominators;
        }

        static int meeting(int[] above, int one, int other) {
            while (one != other) {
                if (one > other) one = above[one];
                else other = above[other];
            }
            return one;
        }
    }
}
