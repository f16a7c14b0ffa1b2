package jobtree.rewrite;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.objectweb.asm.tree.ClassNode;

/**
 * Which of a class's line numbers are lines of the user's file. Inlining mixes those with the
 * library's, and the compiler then adds a source map (JSR 45) that tells them apart.
 */
final class SourceMap {
  /** What the compiler's driver calls the user's file. */
  private static final String FILE = "Main.kt";

  private static final Pattern FILE_ENTRY = Pattern.compile("(?m)^\\+ (\\d+) Main\\.kt$");

  /** The first line in a file, the file's number, how many lines, and the first in the class. */
  private static final Pattern RANGE = Pattern.compile("(?m)^(\\d+)#(\\d+)(?:,(\\d+))?:(\\d+)$");

  private record Range(int inFile, int count, int inClass) {}

  private final List<Range> ranges = new ArrayList<>();

  SourceMap(ClassNode type) {
    if (type.sourceDebug == null) {
      ranges.add(new Range(1, FILE.equals(type.sourceFile) ? Integer.MAX_VALUE : 0, 1));
      return;
    }
    String map = type.sourceDebug.split("\\*S KotlinDebug")[0];
    List<String> files = FILE_ENTRY.matcher(map).results().map(entry -> entry.group(1)).toList();
    for (Matcher range = RANGE.matcher(map); range.find(); ) {
      if (files.contains(range.group(2))) {
        int count = range.group(3) == null ? 1 : Integer.parseInt(range.group(3));
        ranges.add(
            new Range(Integer.parseInt(range.group(1)), count, Integer.parseInt(range.group(4))));
      }
    }
  }

  /** The line of the compiled file, or 0 for one of a library's. */
  int lineOf(int inClass) {
    for (Range range : ranges) {
      if (inClass >= range.inClass() && inClass - range.inClass() < range.count()) {
        return range.inFile() + inClass - range.inClass();
      }
    }
    return 0;
  }
}
