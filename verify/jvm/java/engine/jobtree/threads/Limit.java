package jobtree.threads;

/** Why an execution was stopped before its end. */
public enum Limit {
  /** Its strategy gave it up. */
  ABANDONED,
  /** It took more steps than were left. */
  STEPS,
  /** The time for the whole search is up. */
  TIME,
  /** The JVM's heap is full. */
  MEMORY,
  /** It printed more than {@link Execution#MAX_OUTPUT} characters. */
  OUTPUT
}
