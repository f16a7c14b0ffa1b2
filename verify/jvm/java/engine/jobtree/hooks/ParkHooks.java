package jobtree.hooks;

import jobtree.threads.Clock;
import jobtree.threads.Execution;
import jobtree.threads.Gate;
import jobtree.threads.Mode;
import jobtree.threads.SimulatedThread;

/** The methods of {@link java.util.concurrent.locks.LockSupport}. */
public final class ParkHooks {
  private ParkHooks() {}

  /** For `park`. */
  public static void park() {
    park(null);
  }

  /** For `park`. */
  public static void park(Object blocker) {
    parkWithDeadline(blocker, Clock.NEVER);
  }

  /** For `parkNanos`. */
  public static void parkNanos(long nanos) {
    parkNanos(null, nanos);
  }

  /** For `parkNanos`. */
  public static void parkNanos(Object blocker, long nanos) {
    if (nanos > 0) {
      parkWithDeadline(blocker, TimeHooks.deadlineAfter(nanos));
    }
  }

  /** For `parkUntil`. */
  public static void parkUntil(long epochMillis) {
    parkUntil(null, epochMillis);
  }

  /** For `parkUntil`. */
  public static void parkUntil(Object blocker, long epochMillis) {
    parkWithDeadline(blocker, Execution.active().clock.after(epochMillis - TimeHooks.millis()));
  }

  private static void parkWithDeadline(Object blocker, long deadline) {
    Execution execution = Execution.active();
    boolean isForJdk = execution.running().isInJdkStep || execution.isAlone();
    execution.waits.park(blocker, deadline);
    if (isForJdk) {
      execution.use(execution.locations.jdk, Mode.WRITE);
      execution.running().isInJdkStep = true;
    }
  }

  /** For `unpark`. It adds to the step that is going on. */
  public static void unpark(Object thread) {
    Execution execution = Execution.active();
    SimulatedThread target = execution.threads.of((Thread) thread);
    if (target != null) {
      Gate permit = execution.waits.permit(target);
      execution.waits.open(permit);
    }
  }
}
