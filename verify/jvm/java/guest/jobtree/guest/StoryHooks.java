package jobtree.guest;

import java.util.function.Consumer;
import jobtree.hooks.ExceptionHooks;
import jobtree.threads.Execution;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;

/** What the library's jobs call, once they are rewritten. Each hook is at the start of a method. */
public final class StoryHooks {
  private static Story story;

  private StoryHooks() {}

  /** Tells this story, or none, of the active execution. */
  static void listen(Story listener) {
    story = listener;
    ExceptionHooks.listener = null;
    if (listener != null) {
      ExceptionHooks.listener = (exception, what) -> tell(it -> it.saw(exception, what));
      listener.begin(Execution.active());
    }
  }

  /** A story may look at the library's state, which must take no steps. */
  private static void tell(Consumer<Story> news) {
    if (story != null && Execution.active() != null) {
      Execution.mute();
      try {
        news.accept(story);
      } finally {
        Execution.unmute();
      }
    }
  }

  /** The end of a job's constructor. */
  public static void made(Object job) {
    tell(it -> it.made(job));
  }

  /** A job attaches to its parent, if that is not null. */
  public static void attaches(Object job, Object parent) {
    tell(it -> it.attaches(job, parent));
  }

  /** The cause is an exception, null, or the parent. */
  public static void isAskedToCancel(Object job, Object cause) {
    tell(it -> it.isAskedToCancel(job, cause));
  }

  /** A job tells its parent of its exception. */
  public static void tellsParent(Object job, Object cause) {
    tell(it -> it.tellsParent(job, (Throwable) cause));
  }

  /** A job with children or handlers has its first cause. */
  public static void isCancelling(Object job, Object list, Object cause) {
    tell(it -> it.isCancelling(job, (Throwable) cause));
  }

  /** A coroutine's body has returned or thrown. */
  public static void bodyEnds(Object job, Object result) {
    tell(it -> it.bodyEnds(job, result));
  }

  /** A job has its final state. */
  public static void isFinal(Object job, Object previous, Object state) {
    tell(it -> it.isFinal(job, state));
  }

  /** A coroutine is about to suspend in `join` or `await`. */
  public static void isAwaited(Object job, Object continuation) {
    tell(it -> it.isAwaited(job, ((Continuation<?>) continuation).getContext()));
  }

  /** A coroutine suspends, unless it has been resumed already. */
  public static void suspends(Object continuation) {
    tell(it -> it.suspends((Continuation<?>) continuation));
  }

  /** An exception goes to the context's handler, or else to the last resort. */
  public static void reports(Object context, Object exception) {
    tell(it -> it.reports((CoroutineContext) context, (Throwable) exception));
  }
}
