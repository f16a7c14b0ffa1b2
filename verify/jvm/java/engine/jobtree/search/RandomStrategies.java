package jobtree.search;

import java.util.random.RandomGenerator;
import jobtree.threads.Execution;
import jobtree.threads.Mode;
import jobtree.threads.ReadyThreads;
import jobtree.threads.SimulatedThread;
import jobtree.threads.Strategy;

/** Strategies that run the ready thread with the highest of some random priorities. */
public final class RandomStrategies {
  private static final int UNSET = 0;

  private RandomStrategies() {}

  /**
   * Partial-order sampling (Yuan, Yang and Gu, CAV 2018). Each pending step has a priority, and
   * gets a new one when a step that it conflicts with is taken.
   */
  public static Strategy partialOrder(RandomGenerator random) {
    return execution -> {
      SimulatedThread chosen = highest(execution, random);
      for (int index = 0; index < execution.ready.size(); index++) {
        SimulatedThread other = execution.ready.get(index);
        boolean isWritten = other.mode != Mode.READ || chosen.mode != Mode.READ;
        if (other == chosen || other.target != null && other.target == chosen.target && isWritten) {
          other.priority = UNSET;
        }
      }
      return chosen;
    };
  }

  /**
   * After PCT (Burckhardt, Kothari, Musuvathi and Nagarakatte, ASPLOS 2010). Each thread has a
   * priority, and about every `stepsPerChange` steps the running one falls to the lowest.
   */
  static Strategy priorities(RandomGenerator random, int stepsPerChange) {
    return new Strategy() {
      private int lowest;

      @Override
      public SimulatedThread choose(Execution execution) {
        ReadyThreads ready = execution.ready;
        if (ready.hasHadItsShare() || random.nextInt(stepsPerChange) == 0) {
          ready.latest().priority = --lowest;
        }
        return highest(execution, random);
      }
    };
  }

  private static SimulatedThread highest(Execution execution, RandomGenerator random) {
    SimulatedThread highest = execution.ready.get(0);
    for (int index = 0; index < execution.ready.size(); index++) {
      SimulatedThread thread = execution.ready.get(index);
      if (thread.priority == UNSET) {
        thread.priority = 1 + (random.nextInt() >>> 2);
      }
      highest = thread.priority > highest.priority ? thread : highest;
    }
    return highest;
  }
}
