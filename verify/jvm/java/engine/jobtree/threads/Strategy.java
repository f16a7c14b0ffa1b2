package jobtree.threads;

/** Picks the thread of each step. It is not asked while a program has only one thread. */
public interface Strategy {
  /** Lets each thread run until it blocks, in the order in which they became ready. */
  Strategy IN_ORDER = execution -> execution.ready.fairChoice(thread -> true);

  /** Gives a ready thread, or null to abandon the execution. */
  SimulatedThread choose(Execution execution);
}
