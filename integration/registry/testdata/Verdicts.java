import java.io.BufferedReader;
import java.io.InputStreamReader;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;

/** For each line of WRITER tab READER, prints whether the reader reads the writer, and Java's text of the writer. */
class Verdicts {
  public static void main(String[] unused) {
    new BufferedReader(new InputStreamReader(System.in)).lines().map(line -> line.split("\t")).forEach(pair -> {
      var writer = new Schema.Parser().parse(pair[0]);
      var result = SchemaCompatibility.checkReaderWriterCompatibility(new Schema.Parser().parse(pair[1]), writer);
      System.out.println((result.getType() == SchemaCompatibility.SchemaCompatibilityType.COMPATIBLE) + " " + writer);
    });
  }
}
