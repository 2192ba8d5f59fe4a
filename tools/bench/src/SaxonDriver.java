import java.io.OutputStream;
import java.io.StringReader;
import javax.xml.transform.stream.StreamSource;
import net.sf.saxon.s9api.Processor;
import net.sf.saxon.s9api.XsltExecutable;

/** A unit has the Saxon XSLT processor parse 2,000 orders, and write them grouped and sorted as HTML. */
public class SaxonDriver {
    static final String STYLESHEET = """
        <xsl:stylesheet version="3.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" expand-text="yes">
          <xsl:template match="/orders">
            <html><xsl:for-each-group select="order" group-by="@item">
              <xsl:sort select="sum(current-group()/cents)"/>
              <h2>{upper-case(current-grouping-key())}</h2><xsl:apply-templates select="current-group()"/>
            </xsl:for-each-group></html>
          </xsl:template>
          <xsl:template match="order">
            <p>{format-number(cents div 100, '#0.00')}: {string-join(reverse(tokenize(note, ' ')), '-')}</p>
          </xsl:template>
        </xsl:stylesheet>""";

    static StreamSource source(String xml) { return new StreamSource(new StringReader(xml)); }

    public static void main(String[] args) throws Exception {
        StringBuilder xml = new StringBuilder("<orders>");
        for (int id = 0; id < 2000; id++) {
            xml.append("<order item='item %d'><cents>%d</cents><note>order %d is on its way</note></order>"
                .formatted(id * 7 % 50, id * 37 % 1000, id));
        }
        String orders = xml.append("</orders>").toString();
        Processor saxon = new Processor(false);
        XsltExecutable stylesheet = saxon.newXsltCompiler().compile(source(STYLESHEET));
        Units.serve(1, () -> stylesheet.load30()
            .transform(source(orders), saxon.newSerializer(OutputStream.nullOutputStream())));
    }
}
