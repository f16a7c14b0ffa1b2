package jobtree.threads;

import java.util.IdentityHashMap;
import java.util.Map;

/** {@code synchronized}, {@link Object#wait} and {@link Object#notify}. */
public final class Monitors {
  private final Execution execution;
  private final Map<Object, Monitor> byObject = new IdentityHashMap<>(4);

  Monitors(Execution execution) {
    this.execution = execution;
  }

  /** Takes the object's lock. */
  public void enter(Object object) {
    Monitor monitor = byObject.get(object);
    if (monitor == null) {
      monitor = new Monitor(execution.locations.nextId());
      byObject.put(object, monitor);
    }
    if (monitor.holder != execution.running()) {
      acquire(monitor);
    }
    monitor.depth++;
  }

  /** Gives the object's lock back. */
  public void exit(Object object) {
    Monitor monitor = held(object);
    if (--monitor.depth > 0) {
      return;
    }
    // Nobody can tell a late release from an early one, so it needs no step of its own.
    release(monitor);
    boolean isTraced = execution.trace.currentStep() >= 0;
    if (!isTraced && monitor.waiters.isEmpty() && monitor.sleepers == 0) {
      byObject.remove(object);
    }
  }

  /** Whether the running thread has the object's lock. */
  public boolean isHeld(Object object) {
    Monitor monitor = byObject.get(object);
    return monitor != null && monitor.holder == execution.running();
  }

  /** As {@link Object#wait}. It never wakes without a cause. */
  public void await(Object object, long deadline) throws InterruptedException {
    Monitor monitor = held(object);
    Gate notification = execution.locations.gate(false);
    int depth = monitor.depth;
    monitor.unnotified.add(notification);
    monitor.sleepers++;
    monitor.depth = 0;
    release(monitor);
    try {
      execution.waits.awaitOrThrow(notification, deadline, null);
    } finally {
      monitor.unnotified.remove(notification);
      // A notification that finds this thread gone must conflict with its leaving.
      execution.use(execution.locations.of(monitor, 0), Mode.WRITE);
      acquire(monitor);
      monitor.sleepers--;
      monitor.depth = depth;
    }
  }

  /** Wakes all waiters, or the one that has waited longest, as HotSpot does. */
  public void notify(Object object, boolean wakesAll) {
    Monitor monitor = held(object);
    execution.step(execution.locations.of(monitor, 0), Mode.WRITE);
    while (!monitor.unnotified.isEmpty()) {
      execution.waits.open(monitor.unnotified.removeFirst());
      if (!wakesAll) {
        return;
      }
    }
  }

  private Monitor held(Object object) {
    Monitor monitor = byObject.get(object);
    if (monitor == null || monitor.holder != execution.running()) {
      throw new IllegalMonitorStateException("current thread is not owner");
    }
    return monitor;
  }

  private void acquire(Monitor monitor) {
    execution.waits.await(monitor, Clock.NEVER, false);
    execution.waits.close(monitor);
    monitor.holder = execution.running();
  }

  private void release(Monitor monitor) {
    monitor.holder = null;
    execution.waits.open(monitor);
  }
}
