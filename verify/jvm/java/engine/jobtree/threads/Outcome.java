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

  /** The outcome of these events, in this order. As in the spec, what main threw is listed last. */
  public static Outcome of(Iterable<Event> events, Object result) {
    StringBuilder stdout = new StringBuilder();
    List<String> uncaught = new ArrayList<>(0);
    List<String> ofMain = List.of();
    int status = NEVER_FINISHES;
    for (Event event : events) {
      switch (event) {
        case Event.Print print -> stdout.append(print.text());
        case Event.Uncaught thrown when thrown.endsMain() -> ofMain = List.of(thrown.text());
        case Event.Uncaught thrown -> uncaught.add(thrown.text());
        case Event.Exit exit -> status = exit.status();
      }
      if (event instanceof Event.Exit) {
        break;
      }
    }
    uncaught.addAll(ofMain);
    return new Outcome(stdout.toString(), uncaught, status, result);
  }
}
