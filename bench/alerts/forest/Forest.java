import com.amazon.randomcutforest.config.TransformMethod;
import com.amazon.randomcutforest.parkservices.AnomalyDescriptor;
import com.amazon.randomcutforest.parkservices.ThresholdedRandomCutForest;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.util.HashMap;
import java.util.Map;

/**
 * Scores a plain series,time,value file, its last argument, with Amazon's Random Cut Forest, and
 * prints messages like those of "tidecast replay". Series names must need no quoting.
 */
public final class Forest {
  private static final int SHINGLE = 8;

  private static ThresholdedRandomCutForest newForest() {
    return ThresholdedRandomCutForest.builder()
        .dimensions(SHINGLE)
        .shingleSize(SHINGLE)
        .internalShinglingEnabled(true)
        .transformMethod(TransformMethod.NORMALIZE)
        .randomSeed(1)
        .build();
  }

  public static void main(String[] arguments) throws IOException {
    Map<String, ThresholdedRandomCutForest> forests = new HashMap<>();
    try (BufferedReader rows = Files.newBufferedReader(Path.of(arguments[arguments.length - 1]));
        PrintWriter out = new PrintWriter(System.out)) {
      rows.readLine();
      for (String row; (row = rows.readLine()) != null; ) {
        String[] cells = row.split(",");
        AnomalyDescriptor result =
            forests
                .computeIfAbsent(cells[0], name -> newForest())
                .process(
                    new double[] {Double.parseDouble(cells[2])},
                    OffsetDateTime.parse(cells[1]).toEpochSecond());
        out.println(
            "{\"series\":\"" + cells[0] + "\",\"time\":\"" + cells[1]
                + "\",\"anomaly\":{\"score\":" + result.getRCFScore()
                + ",\"alert\":" + (result.getAnomalyGrade() > 0) + "}}");
      }
    }
  }
}
