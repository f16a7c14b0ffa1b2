package jobtree.command;

import jobtree.threads.Execution;

/** A user's file, to be run as the main thread of an execution. */
public interface Program extends Runnable {
  /** Explains one execution, once that is over. */
  interface Narrator {
    /** Call it once. */
    Explanation explain(Execution execution);
  }

  /** Follows the next execution: in full, or only as far as a hang needs. */
  Narrator narrateNextRun(boolean isInFull);
}
