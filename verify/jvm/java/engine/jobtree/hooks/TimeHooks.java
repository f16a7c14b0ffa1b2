package jobtree.hooks;

import java.time.Instant;
import jobtree.threads.Execution;

/** The clocks. */
public final class TimeHooks {
  /** Nanoseconds in a millisecond. */
  public static final long MILLISECOND = 1_000_000;

  /** Where the wall clock starts, as it does for a program that jobtree reads itself. */
  private static final long START = Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();

  private TimeHooks() {}

  /** For {@link System#nanoTime}. */
  public static long nanos() {
    Execution execution = Execution.active();
    if (execution == null) {
      return Execution.isOnCarrier() ? 0 : System.nanoTime();
    }
    return execution.clock.now() * MILLISECOND;
  }

  /** For {@link System#currentTimeMillis}. */
  public static long millis() {
    return Execution.isOnCarrier() ? START + nanos() / MILLISECOND : System.currentTimeMillis();
  }

  /** As {@link #nanos}, for code that may be polling the clock. */
  public static long pollNanos() {
    notePoll();
    return nanos();
  }

  /** As {@link #millis}, for the same. */
  public static long pollMillis() {
    notePoll();
    return millis();
  }

  /** For the system clock of `java.time`. */
  public static Object pollInstant() {
    return Instant.ofEpochMilli(pollMillis());
  }

  private static void notePoll() {
    Execution execution = Execution.active();
    if (execution != null) {
      execution.busyLoops.noteClockRead();
    }
  }

  /** The first millisecond by which so many nanoseconds have passed. */
  static long deadlineAfter(long nanos) {
    return Execution.active().clock.after(Math.ceilDiv(nanos, MILLISECOND));
  }
}
