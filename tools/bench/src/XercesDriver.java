import java.io.StringReader;
import org.apache.xerces.parsers.DOMParser;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;

/** A unit parses a catalogue of 2,000 books into a DOM, and reads each book's text, five times. */
public class XercesDriver {
    static final int BOOKS = 2000;
    static volatile Object sink;

    public static void main(String[] args) throws Exception {
        StringBuilder xml = new StringBuilder("<catalogue>");
        for (int book = 0; book < BOOKS; book++) {
            xml.append("<book id='b" + book + "' year='" + (1950 + book % 70) + "'><title>Volume " + book
                + " &amp; notes</title><price>" + book % 90 + ".50</price></book>");
        }
        String text = xml.append("</catalogue>").toString();
        Units.serve(1, () -> {
            for (int round = 0; round < 5; round++) {
                DOMParser parser = new DOMParser();
                parser.parse(new InputSource(new StringReader(text)));
                NodeList books = parser.getDocument().getElementsByTagName("book");
                for (int book = 0; book < BOOKS; book++) sink = books.item(book).getTextContent();
            }
        });
    }
}
