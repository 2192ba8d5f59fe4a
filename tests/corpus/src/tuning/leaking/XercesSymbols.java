import java.io.StringReader;
import org.apache.xerces.parsers.SAXParser;
import org.xml.sax.InputSource;

/** A reused parser of Xerces 2.12.2 keeps every element name that it has read. */
public class XercesSymbols {
    static final SAXParser parser = new SAXParser();

    static void handle(long number) throws Exception {
        StringBuilder document = new StringBuilder("<order>");
        for (int i = 0; i < 50; i++) document.append("<item").append(number).append("_".repeat(100 + i)).append("/>");
        parser.parse(new InputSource(new StringReader(document + "</order>")));
    }

    public static void main(String[] args) throws Exception {
        Service.run(2, XercesSymbols::handle);
    }
}
