package jobtree.hooks;

import java.util.BitSet;
import jobtree.threads.Execution;
import jobtree.threads.Mode;
import jobtree.threads.SimulatedThread;
import jobtree.threads.Threads;

/**
 * Shared pools, as a thread for each task. That allows every order that a real pool does, on a
 * machine with any number of cores.
 */
public final class Pools {
  /** Each task's thread has this name, until the program could read it. */
  private static final String UNNAMED = "DefaultDispatcher-worker-1";

  /** The numbers in the names of the workers that are alive, in {@link #numbersOf}. */
  private static final BitSet NUMBERS = new BitSet();

  private static Execution numbersOf;

  private Pools() {}

  /** Runs a task of Kotlin's Default or IO. */
  public static void execute(Runnable task) {
    Execution.active().threads.start(Threads.newDaemon(UNNAMED), task);
  }

  /** For {@link java.util.concurrent.ForkJoinPool#execute(Runnable)}. */
  public static void execute(Object forkJoinPool, Object task) {
    Thread worker = Threads.newDaemon("ForkJoinPool.commonPool-worker-1");
    Execution.active().threads.start(worker, (Runnable) task);
  }

  /** Gives a worker the lowest free number. That is a race, so only those that ask take part. */
  static void nameRunningWorker() {
    Execution execution = Execution.active();
    SimulatedThread me = execution == null ? null : execution.running();
    // Only this very string marks a worker.
    if (me == null || (Object) me.identity.getName() != UNNAMED || me.atEnd != null) {
      return;
    }
    execution.step(NUMBERS, 0, Mode.WRITE);
    if (numbersOf != execution) {
      NUMBERS.clear();
      numbersOf = execution;
    }
    int number = NUMBERS.nextClearBit(1);
    NUMBERS.set(number);
    me.identity.setName("DefaultDispatcher-worker-" + number);
    me.atEnd =
        () -> {
          execution.step(NUMBERS, 0, Mode.WRITE);
          NUMBERS.clear(number);
        };
  }
}
