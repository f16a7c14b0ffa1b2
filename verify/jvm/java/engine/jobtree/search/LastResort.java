package jobtree.search;

import java.util.concurrent.CancellationException;
import jobtree.hooks.ExceptionHooks;
import jobtree.threads.Event;
import jobtree.threads.Execution;

/** The handler of uncaught exceptions with which each execution begins. */
public final class LastResort implements Thread.UncaughtExceptionHandler {
  static final LastResort HANDLER = new LastResort();

  private LastResort() {}

  /** The exception as an outcome names it. */
  public static String describe(Throwable exception) {
    return exception instanceof CancellationException
        ? "CancellationException"
        : Execution.withoutAddresses(exception.toString());
  }

  @Override
  public void uncaughtException(Thread thread, Throwable exception) {
    System.err.print("Exception in thread \"" + thread.getName() + "\" ");
    exception.printStackTrace();
    Execution execution = Execution.active();
    if (execution != null) {
      ExceptionHooks.tell(exception, ExceptionHooks.Happening.UNCAUGHT);
      execution.show(
          new Event.Uncaught(describe(exception), execution.threads.endsMain(exception)));
    }
  }
}
