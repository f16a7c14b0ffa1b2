package jobtree.threads;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** The threads that can take the next step. */
public final class ReadyThreads {
  /** A thread that has taken so many steps in a row may be waiting for another, and gives way. */
  public static final int FAIR_SHARE = 1_500;

  private final List<SimulatedThread> threads = new ArrayList<>();
  private SimulatedThread latest;
  private int streak;
  private long arrivals;

  /** How many there are. */
  public int size() {
    return threads.size();
  }

  /** One of them. Their order means nothing. */
  public SimulatedThread get(int index) {
    return threads.get(index);
  }

  /** The thread that took the last step, or null. It need not be ready. */
  public SimulatedThread latest() {
    return latest;
  }

  /** Whether that thread should give way. */
  public boolean hasHadItsShare() {
    return streak >= FAIR_SHARE;
  }

  /** The thread of the last step while it can go on, else the one that has waited longest. */
  public SimulatedThread fairChoice(Predicate<SimulatedThread> isAllowed) {
    if (latest != null && latest.isReady() && !hasHadItsShare() && isAllowed.test(latest)) {
      return latest;
    }
    SimulatedThread oldest = null;
    for (SimulatedThread thread : threads) {
      if ((oldest == null || thread.readySince < oldest.readySince) && isAllowed.test(thread)) {
        oldest = thread;
      }
    }
    return oldest;
  }

  void noteStep(SimulatedThread thread) {
    streak = thread == latest ? streak + 1 : 0;
    latest = thread;
    thread.readySince = ++arrivals;
  }

  void set(SimulatedThread thread, boolean isReady) {
    if (isReady && !thread.isReady()) {
      thread.readyIndex = threads.size();
      thread.readySince = ++arrivals;
      threads.add(thread);
    } else if (!isReady && thread.isReady()) {
      SimulatedThread last = threads.removeLast();
      if (last != thread) {
        last.readyIndex = thread.readyIndex;
        threads.set(last.readyIndex, last);
      }
      thread.readyIndex = -1;
    }
  }
}
