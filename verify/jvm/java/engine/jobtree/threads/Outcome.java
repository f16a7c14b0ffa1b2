package jobtree.threads;

import java.util.ArrayList;
import java.util.List;

/**
 * All that can be seen of one execution.
 *
 * @param result what the program itself {@linkplain Execution#report reported}, or null
 */
public record Outcome(String stdout, List<String> uncaught, int exit, Object result) {
  /** The status of a program that neither ends nor can go on. */
  public static final int NEVER_FINISHES = 3;

  /** The outcome of these events, in this order. */
  public static Outcome of(Iterable<Event> events, Object result) {
    StringBuilder stdout = new StringBuilder();
    List<String> uncaught = new ArrayList<>(0);
    for (Event event : events) {
      switch (event) {
        case Event.Print print -> stdout.append(print.text());
        case Event.Uncaught exception -> uncaught.add(exception.text());
        case Event.Exit exit -> {
          return new Outcome(stdout.toString(), uncaught, exit.status(), result);
        }
      }
    }
    return new Outcome(stdout.toString(), uncaught, NEVER_FINISHES, result);
  }
}
