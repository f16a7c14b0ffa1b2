package jobtree.command;

import java.util.List;

/**
 * What the compiler's driver says of a file that it has compiled.
 *
 * @param lines how many the user's file has
 * @param isBare whether it is bare statements. The compiler then saw two copies of its lines: first
 *     the declarations, and then the statements
 */
public record Compiled(List<String> classes, int lines, boolean isBare) {
  /** The user's line for one of the compiler's, or 0 for code that it has inlined. */
  public int sourceLine(int line) {
    return line < 1 || line > (isBare ? 2 : 1) * lines ? 0 : (line - 1) % lines + 1;
  }
}
