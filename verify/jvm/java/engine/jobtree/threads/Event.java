package jobtree.threads;

/** Something that shows outside a program. */
public sealed interface Event {
  /** Text for standard output. */
  record Print(String text) implements Event {}

  /** An exception that has reached the handler of last resort. */
  record Uncaught(String text, boolean endsMain) implements Event {}

  /** The JVM ends. What threads do after that does not show. */
  record Exit(int status) implements Event {}
}
