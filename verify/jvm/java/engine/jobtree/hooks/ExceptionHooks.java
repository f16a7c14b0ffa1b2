package jobtree.hooks;

import java.util.function.BiConsumer;
import jobtree.threads.Execution;

/** Tells an explanation of the throws and catches in the program's own code. */
public final class ExceptionHooks {
  /** What happens to an exception. */
  public enum Happening {
    THROWN,
    CAUGHT,
    UNCAUGHT
  }

  /** It is null unless a run is explained. */
  public static BiConsumer<Throwable, Happening> listener;

  private ExceptionHooks() {}

  /** Comes before `athrow`. */
  public static void thrown(Throwable exception) {
    tell(exception, Happening.THROWN);
  }

  /** Begins each `catch`. */
  public static void caught(Throwable exception) {
    tell(exception, Happening.CAUGHT);
  }

  /** Tells the listener, if there is one. */
  public static void tell(Throwable exception, Happening happening) {
    if (listener != null && exception != null && Execution.active() != null) {
      listener.accept(exception, happening);
    }
  }
}
