package jobtree.hooks;

import java.util.List;
import jobtree.threads.Clock;
import jobtree.threads.Execution;
import jobtree.threads.Gate;
import jobtree.threads.Mode;
import jobtree.threads.SimulatedThread;
import jobtree.threads.Unsupported;

/** The methods of {@link Thread}. Where the JDK calls one, it adds to the step that is going on. */
public final class ThreadHooks {
  /** The threads of these packages serve the JVM, and run no code of the program's. */
  private static final List<String> JVM_PACKAGES = List.of("jdk.", "sun.", "java.lang.ref.");

  private ThreadHooks() {}

  /** Whether the caller is a simulated thread. */
  public static boolean isSimulating(Object ignored) {
    return Execution.active() != null;
  }

  /** Whether this thread was started in the execution. */
  public static boolean isSimulated(Object thread) {
    Execution execution = Execution.active();
    return execution != null && execution.threads.of((Thread) thread) != null;
  }

  /** Whether the simulation is to run this thread. */
  public static boolean isToBeSimulated(Object thread) {
    if (Execution.active() == null || thread == Thread.currentThread()) {
      return false;
    }
    return JVM_PACKAGES.stream().noneMatch(thread.getClass().getName()::startsWith);
  }

  /** Whether the caller is one of the JVM's own threads, such as its cleaner. */
  public static boolean isOutside(Object ignored) {
    return !Execution.isOnCarrier();
  }

  /** For {@link Thread#currentThread}. */
  public static Thread currentThread() {
    Execution execution = Execution.active();
    return execution == null ? Thread.currentThread() : execution.running().identity;
  }

  /** For the same in the program's own code, which may go on to read the name. */
  public static Thread currentNamedThread() {
    Pools.nameRunningWorker();
    return currentThread();
  }

  /** For {@link Thread#start}. */
  public static void start(Object thread) {
    if (((Thread) thread).isVirtual()) {
      throw Unsupported.stop("virtual threads are not supported");
    }
    if (thread.getClass().getPackageName().equals("java.util.concurrent")) {
      throw Unsupported.stop(
          "a ForkJoinPool is supported only as an executor: not for parallel streams,"
              + " forked tasks or the timeouts of a CompletableFuture");
    }
    Execution.active().threads.start((Thread) thread);
  }

  /** The same, for a thread of an executor. */
  public static void start(Object thread, Object ignoredContainer) {
    start(thread);
  }

  /** For {@link Thread#isAlive}. */
  public static boolean isAlive(Object thread) {
    Object state = state(thread);
    return state != Thread.State.NEW && state != Thread.State.TERMINATED;
  }

  /** For {@link Thread#getState}. It does not tell the kinds of wait apart. */
  public static Object state(Object thread) {
    Execution execution = Execution.active();
    SimulatedThread simulated = execution.threads.of((Thread) thread);
    if (simulated == execution.running() && !simulated.hasEnded()) {
      return Thread.State.RUNNABLE;
    }
    execution.use(execution.threads.startOf((Thread) thread), Mode.READ);
    if (simulated == null) {
      return Thread.State.NEW;
    }
    execution.use(execution.threads.end(simulated), Mode.READ);
    if (simulated.hasEnded()) {
      return Thread.State.TERMINATED;
    }
    return simulated.isReady() ? Thread.State.RUNNABLE : Thread.State.WAITING;
  }

  /** For {@link Thread#threadId}, whose real values grow from one execution to the next. */
  public static long id(Object thread) {
    SimulatedThread simulated = Execution.active().threads.of((Thread) thread);
    return simulated.index == 0 ? 1 : 2 + Math.floorMod(simulated.key, 999_983);
  }

  /** For {@link Thread#join(long)}. */
  public static void join(Object thread, long millis) throws InterruptedException {
    if (millis < 0) {
      throw new IllegalArgumentException("timeout value is negative");
    }
    Execution execution = Execution.active();
    execution.use(execution.threads.startOf((Thread) thread), Mode.READ);
    SimulatedThread joined = execution.threads.of((Thread) thread);
    if (joined != null) {
      long deadline = millis == 0 ? Clock.NEVER : execution.clock.after(millis);
      execution.waits.awaitOrThrow(execution.threads.end(joined), deadline, null);
    }
  }

  /** For every kind of {@link Thread#sleep}. */
  public static void sleepNanos(long nanos) throws InterruptedException {
    Execution execution = Execution.active();
    if (nanos > 0) {
      Gate never = execution.locations.gate(false);
      execution.waits.awaitOrThrow(never, TimeHooks.deadlineAfter(nanos), "sleep interrupted");
    } else if (Thread.interrupted()) {
      throw new InterruptedException("sleep interrupted");
    }
  }

  /** Comes before {@link Thread#interrupt}. */
  public static void interrupts(Object thread) {
    Execution execution = Execution.active();
    if (execution != null) {
      execution.waits.noteInterrupt((Thread) thread);
    }
  }

  /** Comes before {@link Thread#isInterrupted}. */
  public static void readsInterrupt(Object thread) {
    Execution execution = Execution.active();
    if (execution != null) {
      execution.use(execution.waits.interruptFlag((Thread) thread), Mode.READ);
    }
  }

  /** Comes before {@link Thread#interrupted}. */
  public static void clearsInterrupt() {
    Execution execution = Execution.active();
    if (execution != null && currentThread().isInterrupted()) {
      execution.use(execution.waits.interruptFlag(currentThread()), Mode.WRITE);
    }
  }

  /** For {@link System#exit}. Any status but 0 counts as 1, as the others have their meanings. */
  public static void exit(int status) {
    Execution.active().exit(status == 0 ? 0 : 1);
  }

  /** For {@link Runtime#exit} and {@link Runtime#halt}. */
  public static void exit(Object runtime, int status) {
    exit(status);
  }

  /** For a method that is to do nothing. */
  public static void skip(Object ignored) {}
}
