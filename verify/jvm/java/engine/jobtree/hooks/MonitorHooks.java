package jobtree.hooks;

import jobtree.threads.Clock;
import jobtree.threads.Execution;

/** In place of the JVM's monitors, under which a continuation could not yield. */
public final class MonitorHooks {
  private MonitorHooks() {}

  /** For `monitorenter`. */
  public static void enter(Object object) {
    Execution execution = Execution.active();
    if (execution != null) {
      execution.monitors.enter(object);
    }
  }

  /** For `monitorexit`. */
  public static void exit(Object object) {
    Execution execution = Execution.active();
    if (execution != null) {
      execution.monitors.exit(object);
    }
  }

  /** For {@link Thread#holdsLock}. */
  public static boolean holdsLock(Object object) {
    return Execution.active().monitors.isHeld(object);
  }

  /** For {@link Object#wait()}. */
  public static void await(Object object) throws InterruptedException {
    await(object, 0);
  }

  /** For {@link Object#wait(long)}. */
  public static void await(Object object, long millis) throws InterruptedException {
    Execution execution = Execution.active();
    execution.monitors.await(object, millis == 0 ? Clock.NEVER : execution.clock.after(millis));
  }

  /** For {@link Object#wait(long, int)}. */
  public static void await(Object object, long millis, int nanos) throws InterruptedException {
    await(object, millis + Integer.signum(nanos));
  }

  /** For {@link Object#notify}. */
  public static void notifyOne(Object object) {
    Execution.active().monitors.notify(object, false);
  }

  /** For {@link Object#notifyAll}. */
  public static void notifyEach(Object object) {
    Execution.active().monitors.notify(object, true);
  }
}
