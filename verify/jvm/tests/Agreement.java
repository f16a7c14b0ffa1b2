package jobtree.search;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import jobtree.threads.Execution;
import jobtree.threads.Outcome;
import jobtree.threads.Schedule;
import jobtree.threads.SimulatedThread;
import jobtree.threads.Strategy;
import jobtree.threads.Trace;

/**
 * Tests that the search finds just the outcomes that trying every schedule does, and that each of
 * its schedules replays: `Agreement PROGRAMS`.
 */
public final class Agreement {
  /** A program with more schedules is passed over. */
  private static final int MAX_SCHEDULES = 30_000;

  private static final long NEVER = System.nanoTime() + TimeUnit.DAYS.toNanos(1);
  private static final Execution.Bounds BOUNDS = new Execution.Bounds(Long.MAX_VALUE, NEVER, false);

  private Agreement() {}

  /** Throws at the first program on which they differ. */
  public static void main(String[] arguments) {
    int programs = Integer.parseInt(arguments[0]);
    int compared = 0;
    int outcomes = 0;
    for (int seed = 0; seed < programs; seed++) {
      RandomProgram program = new RandomProgram(seed);
      Set<Outcome> all = underEverySchedule(program);
      if (all != null) {
        check(program, all);
        compared++;
        outcomes += all.size();
      }
    }
    System.out.println(compared + " programs agree, on " + outcomes + " outcomes");
    if (2 * compared < programs) {
      throw new AssertionError("most programs were passed over");
    }
  }

  private static void check(RandomProgram program, Set<Outcome> all) {
    Map<Outcome, Schedule> found = new HashMap<>();
    Search.Result result =
        Search.of(
            program,
            new Search.Budget(1_000_000, Long.MAX_VALUE, NEVER, 1),
            (outcome, isNew, schedule) -> {
              found.computeIfAbsent(outcome, key -> schedule.get());
              return true;
            });
    if (result.doubt() != null || !found.keySet().equals(all)) {
      throw new AssertionError(
          program + "\n" + result + "\nfound " + found.keySet() + "\nof " + all);
    }
    found.forEach(
        (outcome, schedule) -> {
          Strategy replay = Schedule.parse(schedule.toString()).replay();
          if (!Search.runOnce(program, new Trace(), replay, BOUNDS).outcome().equals(outcome)) {
            throw new AssertionError(program + "\n" + schedule + " does not give " + outcome);
          }
        });
  }

  /** Null if there are too many. */
  private static Set<Outcome> underEverySchedule(Runnable program) {
    Set<Outcome> outcomes = new HashSet<>();
    EverySchedule strategy = new EverySchedule();
    Trace trace = new Trace();
    for (int schedules = 0; schedules < MAX_SCHEDULES; schedules++) {
      outcomes.add(Search.runOnce(program, trace, strategy, BOUNDS).outcome());
      if (!strategy.advance()) {
        return outcomes;
      }
    }
    return null;
  }

  private static final class EverySchedule implements Strategy {
    /** For each step, the index among the ready threads. It counts down to 0. */
    private final List<Integer> choices = new ArrayList<>();

    private int step;

    @Override
    public SimulatedThread choose(Execution execution) {
      if (step == choices.size()) {
        choices.add(execution.ready.size() - 1);
      }
      return execution.ready.get(choices.get(step++));
    }

    boolean advance() {
      step = 0;
      while (!choices.isEmpty() && choices.getLast() == 0) {
        choices.removeLast();
      }
      return !choices.isEmpty() && choices.add(choices.removeLast() - 1);
    }
  }
}
