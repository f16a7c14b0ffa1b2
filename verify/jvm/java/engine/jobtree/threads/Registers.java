package jobtree.threads;

/**
 * What rewritten code notes about the running thread. These are static so that a note costs one
 * store. They are saved at each switch of threads.
 */
public final class Registers {
  /** No loop is being watched. */
  public static final int NO_LOOP = 0;

  /** Whether the thread has changed anything since it was at the top of {@link #loop}. */
  public static boolean hasActed;

  /**
   * The loop that may turn out to be a busy wait. The program's are positive, a library's negative.
   */
  public static int loop;

  private Registers() {}
}
