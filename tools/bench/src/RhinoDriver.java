import org.mozilla.javascript.Context;
import org.mozilla.javascript.Function;
import org.mozilla.javascript.Scriptable;

/** A unit has the Rhino JavaScript engine build 1,000 orders, pass them through JSON, and group and sort them. */
public class RhinoDriver {
    static final String SCRIPT = """
        (function () {
            var orders = [];
            for (var id = 0; id < 1000; id++) {
                orders.push({id: id, item: 'item-' + id * 7 % 50, cents: id * 37 % 1000, tags: ['a' + id % 3, 'b']});
            }
            var totals = {};
            JSON.parse(JSON.stringify(orders)).forEach(function (order) {
                var key = order.item.replace(/-(\\d+)/, '_$1') + order.tags.join('');
                totals[key] = (totals[key] || 0) + order.cents;
            });
            return Object.keys(totals).sort(function (a, b) { return totals[b] - totals[a]; }).join();
        })""";

    public static void main(String[] args) throws Exception {
        Context compiler = Context.enter();
        Scriptable scope = compiler.initStandardObjects();
        Function report = (Function) compiler.evaluateString(scope, SCRIPT, "orders.js", 1, null);
        Units.serve(1, () -> {
            try (Context context = Context.enter()) {
                report.call(context, scope, scope, new Object[0]);
            }
        });
    }
}
