package jobtree.threads;

/** Why an execution cannot stand for all those that only reorder its independent steps. */
public enum Doubt {
  /** Time passed because a thread computed, at a rate that is only assumed. */
  LONG_COMPUTATION("a thread computes for so long that the result may depend on its speed"),
  /** A continuation cannot yield under a real lock, or under a frame of native code. */
  PINNED("a thread could not be stopped inside code that the JDK had called"),
  /** A race between one of them and its collection would go unseen. */
  FORGOTTEN_VIEWS("the program makes too many iterators and views of collections to keep track of"),
  /** They might print any number of lines before the JVM ends. */
  ENDLESS_DAEMON("a thread is still busy when the program ends");

  /** The reason, for the user. */
  public final String words;

  Doubt(String words) {
    this.words = words;
  }
}
