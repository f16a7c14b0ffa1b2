package jobtree.guest;

import jobtree.hooks.Pools;
import jobtree.hooks.TimeHooks;
import jobtree.threads.Execution;
import jobtree.threads.Mode;
import kotlinx.coroutines.DefaultExecutor;
import kotlinx.coroutines.EventLoopImplBase;
import kotlinx.coroutines.scheduling.DefaultScheduler;

/** What the library's dispatchers call, once they are rewritten. */
public final class DispatcherHooks {
  private DispatcherHooks() {}

  /** Whether this scheduler is the one behind Default and IO. Any other runs as it is. */
  public static boolean isSharedPool(Object scheduler) {
    return Execution.active() != null && scheduler == DefaultScheduler.INSTANCE.getExecutor();
  }

  /** For Default, and for views of IO. */
  public static void toPool(Object scheduler, Object task) {
    Pools.execute((Runnable) task);
  }

  /** For IO. */
  public static void toPool(Object dispatcher, Object context, Object task) {
    Pools.execute((Runnable) task);
  }

  /** Whether this event loop is that of the timer thread. */
  public static boolean isTimerThread(Object loop) {
    return loop instanceof DefaultExecutor && Execution.active() != null;
  }

  /** For a timer on the timer thread. */
  public static void setTimer(Object loop, long now, Object timer) {
    TimerThread.current().set((EventLoopImplBase.DelayedTask) timer);
  }

  /** For a task of an event loop that has closed. */
  public static void leaveOver(Object loop, Object task) {
    TimerThread.current().leaveOver((Runnable) task);
  }

  /** Whether this timer is in the queue of a closed loop, and must not ring there. */
  public static boolean isHeldBack(Object timer) {
    return Execution.active() != null
        && TimerThread.current().isHeldBack((EventLoopImplBase.DelayedTask) timer);
  }

  /** For such a timer. */
  public static void holdBack(Object timer) {
    TimerThread.current().leaveOver((Runnable) timer);
  }

  /** Comes before a timer of any loop is cancelled. */
  public static void disposesTimer(Object timer) {
    if (Execution.active() != null) {
      TimerThread.current().cancel((EventLoopImplBase.DelayedTask) timer);
    }
  }

  /** Comes before a thread uses its event loop, for `runBlocking` or for Unconfined. */
  public static void usesLoop(Object loop, boolean isForUnconfined) {
    Execution execution = Execution.active();
    if (!isForUnconfined && execution != null && execution.running().identity.threadId() == 1) {
      execution.step(MainLoop.class, 0, Mode.WRITE);
      TimerThread.current().mainLoop = (EventLoopImplBase) loop;
    }
  }

  /** Comes before an event loop closes. */
  public static void closesLoop(Object loop) {
    Execution execution = Execution.active();
    if (execution == null) {
      return;
    }
    TimerThread.current().closers.put(loop, execution.running());
    if (TimerThread.current().mainLoop == loop) {
      execution.step(MainLoop.class, 0, Mode.WRITE);
      TimerThread.current().mainLoop = null;
    }
  }

  /** For the address in a debug string. */
  public static Object address(Object object) {
    return Execution.ADDRESS;
  }

  /** The clock of the event loops. */
  public static long nanos() {
    return TimeHooks.nanos() + (Execution.active() == null ? 0 : TimerThread.current().timersSet);
  }

  /**
   * A loop's heap keeps no order among equal deadlines, which a real clock seldom gives it. So each
   * timer moves the loops' clock by a nanosecond.
   */
  public static long nanosForNewTimer() {
    TimerThread timers = TimerThread.current();
    timers.timersSet = Math.min(timers.timersSet + 1, TimeHooks.MILLISECOND - 1);
    return nanos();
  }
}
