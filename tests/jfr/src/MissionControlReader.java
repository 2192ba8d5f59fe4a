import java.io.File;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.openjdk.jmc.common.IMCFrame;
import org.openjdk.jmc.common.IMCMethod;
import org.openjdk.jmc.common.IMCStackTrace;
import org.openjdk.jmc.common.IMCThread;
import org.openjdk.jmc.common.IMCType;
import org.openjdk.jmc.common.item.IAttribute;
import org.openjdk.jmc.common.item.IItem;
import org.openjdk.jmc.common.item.IItemCollection;
import org.openjdk.jmc.common.item.IItemIterable;
import org.openjdk.jmc.common.item.IType;
import org.openjdk.jmc.common.item.ItemFilters;
import org.openjdk.jmc.common.unit.UnitLookup;
import org.openjdk.jmc.common.util.FormatToolkit;
import org.openjdk.jmc.flightrecorder.JfrAttributes;
import org.openjdk.jmc.flightrecorder.JfrLoaderToolkit;
import org.openjdk.jmc.flightrecorder.jdk.JdkAttributes;
import org.openjdk.jmc.flightrecorder.jdk.JdkTypeIDs;
import org.openjdk.jmc.flightrecorder.memleak.ReferenceTreeModel;

/** Prints what Mission Control's library finds in a JFR file, in lines of a kind, a number and a name. */
public class MissionControlReader {
    static final PrintStream out = new PrintStream(System.out, false, StandardCharsets.UTF_8);

    record Place(IMCStackTrace stack, IMCType type) {}

    static void print(String kind, long number, String name) { out.println(kind + "\t" + number + "\t" + name); }

    static <T> T get(IAttribute<T> attribute, IType<IItem> type, IItem item) {
        return attribute.getAccessor(type).getMember(item);
    }

    static void forEach(IItemCollection items, String event, BiConsumer<IType<IItem>, IItem> visit) {
        for (IItemIterable some : items.apply(ItemFilters.type(event))) {
            for (IItem item : some) visit.accept(some.getType(), item);
        }
    }

    /** As a line of collapsed stacks. */
    static String label(Place place) {
        Deque<String> names = new ArrayDeque<>();
        names.push(place.type().getFullName());
        for (IMCFrame frame : place.stack().getFrames()) {
            IMCMethod method = frame.getMethod();
            String shown = FormatToolkit.getHumanReadable(method, true, true, true, true, true, true);
            if (!shown.contains(method.getMethodName())) throw new AssertionError(shown);
            String type = method.getType().getFullName();
            boolean isJava = !type.isEmpty() && frame.getType() != IMCFrame.Type.NATIVE;
            names.push(isJava ? type + "." + method.getMethodName() : method.getMethodName());
        }
        return String.join(";", names);
    }

    static void printWeights(IItemCollection items, String event, IAttribute<IMCType> objectClass, String kind) {
        Map<Place, Long> places = new HashMap<>();
        Map<IMCThread, Long> threads = new HashMap<>();
        forEach(items, event, (type, item) -> {
            long weight = get(JdkAttributes.SAMPLE_WEIGHT, type, item).clampedLongValueIn(UnitLookup.BYTE);
            Place place = new Place(get(JfrAttributes.EVENT_STACKTRACE, type, item), get(objectClass, type, item));
            places.merge(place, weight, Long::sum);
            threads.merge(get(JfrAttributes.EVENT_THREAD, type, item), weight, Long::sum);
        });
        places.forEach((place, weight) -> print(kind, weight, label(place)));
        threads.forEach((thread, weight) -> print(kind + " by thread", weight, thread.getThreadName()));
    }

    public static void main(String[] args) throws Exception {
        IItemCollection items = JfrLoaderToolkit.loadEvents(new File(args[0]));
        printWeights(items, JdkTypeIDs.OBJ_ALLOC_SAMPLE, JdkAttributes.ALLOCATION_CLASS, "alloc");
        printWeights(items, JdkTypeIDs.OLD_OBJECT_SAMPLE, JdkAttributes.OLD_OBJECT_CLASS, "live");
        IItemCollection old = items.apply(ItemFilters.type(JdkTypeIDs.OLD_OBJECT_SAMPLE));
        print("objects", ReferenceTreeModel.buildReferenceTree(old).getLeakObjects().size(), "live");
        forEach(items, JdkTypeIDs.GARBAGE_COLLECTION, (type, item) -> print("pauses",
            get(JdkAttributes.GC_SUM_OF_PAUSES, type, item).clampedLongValueIn(UnitLookup.NANOSECOND),
            get(JdkAttributes.GC_NAME, type, item)));
        // The page of collections reads the committed size without looking whether there is one.
        forEach(items, JdkTypeIDs.HEAP_SUMMARY, (type, item) -> {
            get(JdkAttributes.GC_HEAPSPACE_COMMITTED, type, item);
            print("heap", 1, get(JdkAttributes.GC_WHEN, type, item));
        });
        out.flush();
    }
}
