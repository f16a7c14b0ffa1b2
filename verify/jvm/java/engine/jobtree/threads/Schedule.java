package jobtree.threads;

import java.util.StringJoiner;

/** The thread of each step of an execution. It belongs to one program and one library. */
public final class Schedule {
  private static final String VERSION = "v1:";

  /** A thread's index, how many steps it takes in a row, and so on. */
  private final int[] runs;

  Schedule(int[] runs) {
    this.runs = runs;
  }

  /**
   * Reads what {@link #toString} wrote: in `v1:0x12.1x3`, thread 0 takes 12 steps, then thread 1
   * takes 3.
   *
   * @throws IllegalArgumentException if the text is not of that form
   */
  public static Schedule parse(String text) {
    if (!text.startsWith(VERSION)) {
      throw new IllegalArgumentException("a schedule begins with `" + VERSION + "`");
    }
    Ints runs = new Ints();
    String body = text.substring(VERSION.length());
    for (String run : body.isEmpty() ? new String[0] : body.split("\\.", -1)) {
      if (!run.matches("\\d{1,9}x[1-9]\\d{0,8}")) {
        throw new IllegalArgumentException("each part of a schedule is THREADxSTEPS, as in `0x12`");
      }
      for (String number : run.split("x")) {
        runs.add(Integer.parseInt(number));
      }
    }
    return new Schedule(runs.toArray());
  }

  /** How many steps it has. */
  public long steps() {
    long steps = 0;
    for (int run = 1; run < runs.length; run += 2) {
      steps += runs[run];
    }
    return steps;
  }

  /** How often one thread follows another. */
  public int switches() {
    return runs.length / 2;
  }

  /** Follows this schedule, and abandons an execution that it does not fit. */
  public Strategy replay() {
    return prefix(Long.MAX_VALUE, execution -> null);
  }

  /** Follows at most so many steps of this schedule, and then the other strategy. */
  public Strategy prefix(long steps, Strategy then) {
    return new Strategy() {
      private int run;
      private int taken;
      private long left = steps;

      @Override
      public SimulatedThread choose(Execution execution) {
        if (left-- <= 0 || run == runs.length) {
          return then.choose(execution);
        }
        SimulatedThread thread = execution.threads.withIndex(runs[run]);
        if (++taken == runs[run + 1]) {
          run += 2;
          taken = 0;
        }
        return thread != null && thread.isReady() ? thread : null;
      }
    };
  }

  @Override
  public String toString() {
    StringJoiner text = new StringJoiner(".", VERSION, "");
    for (int run = 0; run < runs.length; run += 2) {
      text.add(runs[run] + "x" + runs[run + 1]);
    }
    return text.toString();
  }
}
