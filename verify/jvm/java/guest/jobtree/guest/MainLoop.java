package jobtree.guest;

import java.util.List;
import jobtree.threads.Execution;
import jobtree.threads.Mode;
import kotlin.Unit;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.CancellableContinuation;
import kotlinx.coroutines.DefaultExecutor;
import kotlinx.coroutines.Delay;
import kotlinx.coroutines.DisposableHandle;
import kotlinx.coroutines.EventLoopImplBase;
import kotlinx.coroutines.MainCoroutineDispatcher;
import kotlinx.coroutines.internal.MainDispatcherFactory;

/**
 * `Dispatchers.Main`: the event loop of the main thread, or the timer thread while that has none.
 */
public final class MainLoop extends MainCoroutineDispatcher implements Delay {
  private final MainLoop immediate;

  /** The library finds this through META-INF/services. */
  public static final class Factory implements MainDispatcherFactory {
    @Override
    public int getLoadPriority() {
      return 0;
    }

    @Override
    public MainCoroutineDispatcher createDispatcher(List<? extends MainDispatcherFactory> all) {
      return new MainLoop(new MainLoop(null));
    }

    @Override
    public String hintOnError() {
      return null;
    }
  }

  private MainLoop(MainLoop immediate) {
    this.immediate = immediate == null ? this : immediate;
  }

  private static EventLoopImplBase loop() {
    Execution.active().step(MainLoop.class, 0, Mode.READ);
    EventLoopImplBase loop = TimerThread.current().mainLoop;
    return loop == null ? DefaultExecutor.INSTANCE : loop;
  }

  @Override
  public MainCoroutineDispatcher getImmediate() {
    return immediate;
  }

  @Override
  public boolean isDispatchNeeded(CoroutineContext context) {
    return immediate != this || Execution.active().running().identity.threadId() != 1;
  }

  @Override
  public void dispatch(CoroutineContext context, Runnable task) {
    loop().enqueue(task);
  }

  @Override
  public void scheduleResumeAfterDelay(long millis, CancellableContinuation<? super Unit> waiter) {
    loop().scheduleResumeAfterDelay(millis, waiter);
  }

  @Override
  public DisposableHandle invokeOnTimeout(long millis, Runnable task, CoroutineContext context) {
    return DefaultExecutor.INSTANCE.invokeOnTimeout(millis, task, context);
  }

  @Override
  @Deprecated
  public Object delay(long millis, Continuation<? super Unit> waiter) {
    return loop().delay(millis, waiter);
  }
}
