package jobtree.search;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import jobtree.threads.Schedule;
import jobtree.threads.Strategy;

/** Makes random schedules, most of which begin as one that gave a rare result did. */
final class Sampler {
  /** A start is the rarest of so many that are drawn. */
  private static final int TOURNAMENT = 4;

  /** The most numbers in all the schedules that are kept. */
  private static final long MAX_SWITCHES = 1 << 23;

  private static final class Start {
    Schedule schedule;
    long steps;
    long hits;
  }

  private final SplittableRandom random;
  private final Map<Object, Start> byResult = new HashMap<>();
  private final List<Start> starts = new ArrayList<>();
  private long switches;

  Sampler(long seed) {
    random = new SplittableRandom(seed);
  }

  /** Notes what an execution gave. */
  void note(Object result, Supplier<Schedule> schedule) {
    Start start = byResult.get(result);
    if (start == null && switches < MAX_SWITCHES) {
      start = new Start();
      byResult.put(result, start);
      starts.add(start);
    }
    // A fresh way to the same result now and then keeps the starts varied.
    if (start != null && Long.bitCount(++start.hits) == 1) {
      switches -= start.schedule == null ? 0 : start.schedule.switches();
      start.schedule = schedule.get();
      start.steps = start.schedule.steps();
      switches += start.schedule.switches();
    }
  }

  Strategy next() {
    Start start = null;
    for (int draw = 0; draw < TOURNAMENT && !starts.isEmpty(); draw++) {
      Start drawn = starts.get(random.nextInt(starts.size()));
      start = start == null || drawn.hits < start.hits ? drawn : start;
    }
    long steps = start == null ? 0 : start.steps;
    long kept = random.nextInt(4) == 0 ? 0 : random.nextLong(steps + 1);
    int stepsPerChange = Math.clamp((steps - kept) >> random.nextInt(4), 2, Integer.MAX_VALUE);
    Strategy rest =
        random.nextBoolean()
            ? RandomStrategies.partialOrder(random)
            : RandomStrategies.priorities(random, stepsPerChange);
    return start == null ? rest : start.schedule.prefix(kept, rest);
  }
}
