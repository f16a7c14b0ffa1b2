package jobtree.threads;

import java.util.function.Consumer;

/** Ends the process when a program does what cannot be simulated. No program can catch that. */
public final class Unsupported {
  /** Tells the user. It runs on the thread that is at fault. */
  public static Consumer<String> reporter = System.err::println;

  private Unsupported() {}

  /** Does not return. */
  public static Error stop(String reason) {
    Execution.mute();
    reporter.accept(reason);
    Runtime.getRuntime().halt(2);
    return new AssertionError();
  }
}
