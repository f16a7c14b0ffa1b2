package jobtree.guest;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.util.ArrayDeque;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Queue;
import jobtree.hooks.TimeHooks;
import jobtree.threads.Clock;
import jobtree.threads.Execution;
import jobtree.threads.Locations;
import jobtree.threads.Mode;
import jobtree.threads.SimulatedThread;
import jobtree.threads.Threads;
import kotlinx.coroutines.EventLoopImplBase;
import kotlinx.coroutines.EventLoopImplBase.DelayedTask;
import kotlinx.coroutines.Job;

/**
 * A model of the library's timer thread, which runs timers and the tasks of closed loops in order.
 *
 * <p>A timeout in `runBlocking` fires on that thread, so it would race with main's own timers at
 * the same instant. As in the spec, a main thread that is free stands in for it, under its name. A
 * program that keeps to one thread then has one outcome.
 */
final class TimerThread {
  private static TimerThread current;

  /** The event loop of the main thread while that is in `runBlocking`, or null. */
  EventLoopImplBase mainLoop;

  /** For each event loop that has closed, its thread. */
  final Map<Object, SimulatedThread> closers = new IdentityHashMap<>(2);

  long timersSet;

  private final Execution execution;
  private final Map<DelayedTask, Clock.Alarm> alarms = new IdentityHashMap<>(4);
  private final Queue<Runnable> due = new ArrayDeque<>(2);
  private Thread identity;
  private boolean isRunning;
  private int standIns;

  private TimerThread(Execution execution) {
    this.execution = execution;
  }

  /** That of the active execution. */
  static TimerThread current() {
    if (current == null || current.execution != Execution.active()) {
      current = new TimerThread(Execution.active());
    }
    return current;
  }

  boolean isStoodInFor() {
    return standIns > 0;
  }

  void set(DelayedTask timer) {
    long time = timer.nanoTime / TimeHooks.MILLISECOND;
    Runnable unlessCancelled =
        () -> {
          execution.step(timer, 0, Mode.WRITE);
          if (alarms.remove(timer) != null) {
            timer.run();
          }
        };
    Clock.Alarm alarm = set(time, timer.nanoTime, unlessCancelled);
    alarms.put(timer, alarm);
  }

  /** It waits as a timer that is due would, until no thread can go on. */
  void leaveOver(Runnable task) {
    set(execution.clock.now(), DispatcherHooks.nanosForNewTimer(), task);
  }

  /**
   * A loop that closes still runs the timers that it has queued. But a real clock may not have
   * reached one that is due at this very instant, so as in the spec, it is left over.
   */
  boolean isHeldBack(DelayedTask timer) {
    return !closers.isEmpty()
        && closers.get(loopOf(timer)) == execution.running()
        && !isStoodInFor()
        && isDueNow(timer.nanoTime);
  }

  private boolean isDueNow(long nanos) {
    return nanos / TimeHooks.MILLISECOND == execution.clock.now();
  }

  void cancel(DelayedTask timer) {
    execution.step(timer, 0, Mode.WRITE);
    Clock.Alarm alarm = alarms.remove(timer);
    if (alarm != null) {
      execution.clock.cancel(alarm);
    }
  }

  private Clock.Alarm set(long time, long nanos, Runnable task) {
    // Only the order of timers for the same instant matters.
    execution.step(this, (int) time & Locations.INDEX_MASK, Mode.WRITE);
    boolean isOfMain = execution.running().index == 0;
    return execution.clock.set(time, () -> ring(task, nanos, isOfMain));
  }

  private void ring(Runnable task, long nanos, boolean isOfMain) {
    SimulatedThread main = execution.threads.withIndex(0);
    boolean isMainFree = mainLoop != null && main.blocker instanceof Job;
    if (isOfMain && isMainFree && !isRunning && !isStoodInFor()) {
      mainLoop.schedule(nanos, timerFor(nanos, () -> standIn(task, nanos)));
      execution.waits.release(main);
      return;
    }
    due.add(task);
    if (!isRunning) {
      isRunning = true;
      execution.threads.start(identity(), this::runDue);
    }
  }

  private void standIn(Runnable task, long nanos) {
    if (mainLoop == null && isDueNow(nanos)) {
      leaveOver(task);
      return;
    }
    standIns++;
    execution.threads.impersonate(identity(), task);
    standIns--;
  }

  private void runDue() {
    while (!due.isEmpty()) {
      execution.threads.runReporting(due.remove());
    }
    isRunning = false;
  }

  private Thread identity() {
    if (identity == null) {
      identity = Threads.newDaemon("kotlinx.coroutines.DefaultExecutor");
    }
    return identity;
  }

  /** The timer of a `delay` is of an inner class of its loop's. */
  private static Object loopOf(DelayedTask timer) {
    try {
      Field outer = timer.getClass().getDeclaredField("this$0");
      outer.setAccessible(true);
      return outer.get(timer);
    } catch (ReflectiveOperationException missing) {
      throw new AssertionError(missing);
    }
  }

  /** The library has no public way to make a timer for a given time. */
  private static DelayedTask timerFor(long nanos, Runnable task) {
    try {
      Class<?> type = Class.forName(EventLoopImplBase.class.getName() + "$DelayedRunnableTask");
      Constructor<?> constructor = type.getConstructor(long.class, Runnable.class);
      constructor.setAccessible(true);
      return (DelayedTask) constructor.newInstance(nanos, task);
    } catch (ReflectiveOperationException missing) {
      throw new AssertionError(missing);
    }
  }
}
