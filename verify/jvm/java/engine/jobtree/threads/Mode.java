package jobtree.threads;

/** How a step uses a {@link Location}. Two uses conflict unless both are reads. */
public final class Mode {
  /** A read, or a compare-and-set that failed. */
  public static final int READ = 0;

  /** A write. If the location is a gate, that was closed before. */
  public static final int WRITE = 1;

  /** A write to a gate that was open before, so that a waiter could have gone first. */
  public static final int WRITE_WHILE_OPEN = 2;

  /** A write that can happen only while its gate is open. */
  public static final int PASS = 3;

  private Mode() {}
}
