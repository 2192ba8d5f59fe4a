import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Field.Store;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.util.QueryBuilder;

/** Indexes the paragraphs of the sources under a directory. A unit updates 100, reopens the index and searches 100 times. */
public class LuceneDriver {
    static final int STEPS_PER_UNIT = 100;

    final List<String> paragraphs = new ArrayList<>();
    final Analyzer analyzer = new StandardAnalyzer();
    final IndexWriter writer = new IndexWriter(new ByteBuffersDirectory(),
        new IndexWriterConfig(analyzer).setMergeScheduler(new SerialMergeScheduler()));
    final Random random = new Random(1);

    LuceneDriver(Path directory) throws IOException {
        try (Stream<Path> paths = Files.walk(directory)) {
            for (Path path : paths.filter(path -> path.toString().endsWith(".java")).sorted().collect(Collectors.toList())) {
                paragraphs.addAll(List.of(Files.readString(path).split("\\R\\R")));
            }
        }
        for (int id = 0; id < paragraphs.size(); id++) index(id);
    }

    void index(int id) throws IOException {
        writer.updateDocument(new Term("id", "" + id),
            List.of(new StringField("id", "" + id, Store.NO), new TextField("text", paragraphs.get(id), Store.YES)));
    }

    void search(IndexSearcher searcher, boolean asPhrase) throws IOException {
        String paragraph = paragraphs.get(random.nextInt(paragraphs.size()));
        String words = paragraph.substring(0, Math.min(60, paragraph.length()));
        QueryBuilder builder = new QueryBuilder(analyzer);
        Query query = asPhrase ? builder.createPhraseQuery("text", words) : builder.createBooleanQuery("text", words);
        if (query == null) return;
        for (ScoreDoc hit : searcher.search(query, 3).scoreDocs) searcher.storedFields().document(hit.doc);
    }

    void unit() throws IOException {
        for (int i = 0; i < STEPS_PER_UNIT; i++) index(random.nextInt(paragraphs.size()));
        try (DirectoryReader reader = DirectoryReader.open(writer)) {
            IndexSearcher searcher = new IndexSearcher(reader);
            for (int i = 0; i < STEPS_PER_UNIT; i++) search(searcher, i % 2 == 0);
        }
    }

    public static void main(String[] args) throws Exception {
        Units.serve(1, new LuceneDriver(Path.of(args[0]))::unit);
    }
}
