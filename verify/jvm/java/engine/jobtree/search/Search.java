package jobtree.search;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import jobtree.hooks.Snapshot;
import jobtree.threads.Execution;
import jobtree.threads.Limit;
import jobtree.threads.Outcome;
import jobtree.threads.Schedule;
import jobtree.threads.Strategy;
import jobtree.threads.Trace;

/**
 * Looks for the outcomes of one program.
 *
 * <p>It tries to run every class of executions. If they are too many it samples them, since a
 * depth-first search that is cut short misses even common outcomes.
 */
public final class Search {
  /** The most bytes that the shapes of all executions may take. */
  private static final long MAX_SHAPES = 256 << 20;

  /** The share of a budget that the exhaustive search may use, and that with sampling. */
  private static final double FOR_EXHAUSTING = 0.5;

  private static final double FOR_SAMPLING = 0.85;

  /**
   * What a search may use.
   *
   * @param deadline in terms of {@link System#nanoTime}
   */
  public record Budget(long executions, long steps, long deadline, long seed) {}

  /** Is told of each execution that has run to its end. */
  public interface Listener {
    /** Gives false to end the search. */
    boolean reached(Outcome outcome, boolean isNew, Supplier<Schedule> schedule);
  }

  /**
   * How a search went.
   *
   * @param doubt why it is only a sample, or null if it is exhaustive
   */
  public record Result(String doubt, long executions, long steps) {}

  private final Runnable program;
  private final Budget budget;
  private final Listener listener;
  private final long start = System.nanoTime();
  private final Trace trace = new Trace();
  private final HappensBefore order = new HappensBefore();
  private final Dpor dpor = new Dpor(trace, order);
  private final Sampler sampler;
  private final Set<Outcome> outcomes = new HashSet<>();
  private final Set<EventOrders.Shape> shapes = new HashSet<>();
  private final List<EventOrders> unlisted = new ArrayList<>();
  private long shapesSize;
  private long executions;
  private long steps;
  private boolean isStopped;
  private String doubt;

  private Search(Runnable program, Budget budget, Listener listener) {
    this.program = program;
    this.budget = budget;
    this.listener = listener;
    sampler = new Sampler(budget.seed());
  }

  /** Searches a program, which runs as the main thread. */
  public static Result of(Runnable program, Budget budget, Listener listener) {
    Search search = new Search(program, budget, listener);
    try {
      search.exhaust();
      search.sample();
      search.listEventOrders();
    } catch (OutOfMemoryError error) {
      search.unlisted.clear();
      search.shapes.clear();
      search.doubt = describe(Limit.MEMORY);
    }
    return new Result(search.doubt, search.executions, search.steps);
  }

  /** Runs a program once, from fresh static state. */
  public static Execution runOnce(
      Runnable program, Trace trace, Strategy strategy, Execution.Bounds bounds) {
    Snapshot.restore();
    Thread.setDefaultUncaughtExceptionHandler(LastResort.HANDLER);
    Execution execution = new Execution(trace, strategy, bounds);
    execution.run(program);
    return execution;
  }

  private static String describe(Limit limit) {
    return switch (limit) {
      case ABANDONED -> "the schedule does not fit this program";
      case STEPS -> "the search reached its limit of steps";
      case TIME -> "the search reached its limit of time";
      case MEMORY -> "the search reached its limit of memory";
      case OUTPUT -> "the program prints more than 32 MiB";
    };
  }

  private void exhaust() {
    do {
      if (!mayGoOn(FOR_EXHAUSTING)) {
        return;
      }
      Execution execution = execute(dpor);
      if (!dpor.isDeterministic()) {
        doubt("the program does not take the same steps each time");
      }
      learn(execution);
    } while (doubt == null && dpor.advance());
  }

  private void sample() {
    // A program that has had one thread so far has no other schedule.
    while (doubt != null && trace.size() + executions > 1 && mayGoOn(FOR_SAMPLING)) {
      learn(execute(sampler.next()));
    }
  }

  /** Each shape gets a little effort before any gets more, so that a cut leaves them varied. */
  private void listEventOrders() {
    for (long effort = 4; !unlisted.isEmpty(); effort *= 4) {
      long allowed = effort;
      unlisted.removeIf(orders -> !mayGoOn(1) || orders.list(allowed, this::confirm));
    }
  }

  /** No outcome is listed on the strength of an argument: each is run. */
  private boolean confirm(Outcome expected, Supplier<Strategy> strategy) {
    steps += expected.stdout().length() / 8 + 1;
    if (!outcomes.contains(expected)) {
      Execution execution = execute(strategy.get());
      if (execution.limit() == null && !report(execution).equals(expected)) {
        doubt("the program does not do the same each time");
        steps += budget.steps() / 100;
      }
    }
    return mayGoOn(1);
  }

  private Execution execute(Strategy strategy) {
    Execution.Bounds bounds =
        new Execution.Bounds(budget.steps() - steps, budget.deadline(), false);
    Execution execution = runOnce(program, trace, strategy, bounds);
    executions++;
    steps += execution.steps();
    if (execution.limit() != null && execution.limit() != Limit.ABANDONED) {
      doubt(describe(execution.limit()));
      isStopped |= execution.limit() == Limit.MEMORY;
    }
    if (execution.doubt() != null) {
      doubt(execution.doubt().words);
    }
    return execution;
  }

  private void learn(Execution execution) {
    // Only the exhaustive search needs races, and the first doubt ends it.
    Dpor wantsRaces = doubt == null ? dpor : null;
    boolean isAnalysed =
        order.analyse(trace, execution.locations.count(), dpor.firstNew(), wantsRaces);
    if (!isAnalysed) {
      doubt("an execution has too many steps or threads to be searched in full");
    }
    if (execution.limit() != null) {
      return;
    }
    Outcome outcome = report(execution);
    boolean hasOtherOrders = isAnalysed && EventOrders.areOpen(trace, order);
    if (hasOtherOrders
        && (trace.events.size() > EventOrders.MAX_EVENTS || shapesSize > MAX_SHAPES)) {
      doubt("its threads print too much for each order to be listed");
      hasOtherOrders = false;
    }
    sampler.note(hasOtherOrders ? keepShape(outcome) : outcome, trace::schedule);
  }

  private EventOrders.Shape keepShape(Outcome outcome) {
    EventOrders.Shape shape = EventOrders.shape(trace, order, outcome.result());
    steps += (long) trace.events.size() * trace.events.size() / 16;
    if (shapes.add(shape)) {
      unlisted.add(EventOrders.of(shape, trace, order));
      shapesSize += unlisted.getLast().size();
    }
    return shape;
  }

  private Outcome report(Execution execution) {
    Outcome outcome = execution.outcome();
    if (!listener.reached(outcome, outcomes.add(outcome), trace::schedule)) {
      doubt("the search was stopped");
      isStopped = true;
    }
    return outcome;
  }

  /** Whether less than this share of the budget is spent. If not, the search is in doubt. */
  private boolean mayGoOn(double share) {
    if (executions >= Math.max(1, share * budget.executions())) {
      doubt("the search reached its limit of executions");
    } else if (steps >= share * budget.steps()) {
      doubt(describe(Limit.STEPS));
    } else if (System.nanoTime() - start >= share * (budget.deadline() - start)) {
      doubt(describe(Limit.TIME));
    } else {
      return !isStopped;
    }
    return false;
  }

  private void doubt(String reason) {
    doubt = doubt == null ? reason : doubt;
  }
}
