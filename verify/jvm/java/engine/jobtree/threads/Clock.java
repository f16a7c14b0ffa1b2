package jobtree.threads;

import java.util.Comparator;
import java.util.TreeSet;

/** Virtual time, in whole milliseconds from the start of the execution. */
public final class Clock {
  /** The deadline of a wait that has none. */
  public static final long NEVER = Long.MAX_VALUE;

  /** Longer waits count as endless, so that the time always fits a count of nanoseconds. */
  private static final long LONGEST_WAIT = 100L * 365 * 24 * 60 * 60 * 1_000;

  /** Something to do at a time. It runs between steps, on no thread of the program. */
  public record Alarm(long due, long number, Runnable action) {}

  private static final Comparator<Alarm> IN_ORDER =
      Comparator.comparingLong(Alarm::due).thenComparingLong(Alarm::number);

  private final TreeSet<Alarm> alarms = new TreeSet<>(IN_ORDER);
  private long alarmsSet;
  private long now;
  private boolean isUsed;

  /** The time. */
  public long now() {
    isUsed = true;
    return now;
  }

  /** The time after so many more milliseconds, or {@link #NEVER}. */
  public long after(long millis) {
    return millis > LONGEST_WAIT - now ? NEVER : now() + Math.max(millis, 0);
  }

  /** Sets an alarm. Those that are due together ring in the order of their setting. */
  public Alarm set(long due, Runnable action) {
    Alarm alarm = new Alarm(due, alarmsSet++, action);
    if (due != NEVER) {
      alarms.add(alarm);
    }
    return alarm;
  }

  /** Does nothing if the alarm has rung. */
  public void cancel(Alarm alarm) {
    alarms.remove(alarm);
  }

  /** The time, for the simulation's own use. */
  long peek() {
    return now;
  }

  /** Whether the program has read the time, or waited for it. */
  boolean isUsed() {
    return isUsed;
  }

  /** When the next alarm is due, or {@link #NEVER}. */
  long nextAlarm() {
    return alarms.isEmpty() ? NEVER : Math.max(now, alarms.first().due());
  }

  void moveTo(long time) {
    now = time;
    while (nextAlarm() == now) {
      alarms.pollFirst().action().run();
    }
  }
}
