package jobtree.threads;

/** Watches one execution. */
public interface Observer {
  /** The running thread has done something that shows outside the program. */
  default void showed(Event event) {}

  /** The clock has moved on by so many milliseconds. */
  default void ticked(long millis) {}
}
