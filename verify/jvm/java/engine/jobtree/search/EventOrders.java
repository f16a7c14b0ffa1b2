package jobtree.search;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import jobtree.threads.Event;
import jobtree.threads.Execution;
import jobtree.threads.Outcome;
import jobtree.threads.SimulatedThread;
import jobtree.threads.Strategy;
import jobtree.threads.Trace;

/**
 * The orders in which the events of one execution could have come.
 *
 * <p>No thread can read what is printed, so the search treats prints as independent and runs one of
 * their orders. Each other order that happens-before allows is then an outcome too, and this class
 * gives a schedule for it.
 */
final class EventOrders {
  /** The most events whose orders are worked out. */
  static final int MAX_EVENTS = 2_000;

  /**
   * The events, each with those that must come before it. Executions that agree on it give the same
   * outcomes.
   */
  record Shape(List<Event> events, List<BitSet> predecessors, Object result) {}

  /** Where the listing of orders has been. */
  private record Progress(BitSet done, Outcome shown) {}

  private final Shape shape;

  /** For each step, the key of its thread. */
  private final long[] keys;

  /** For each event, the steps that must have been taken once it has come. */
  private final List<BitSet> steps;

  private long effort;

  private EventOrders(Shape shape, long[] keys, List<BitSet> steps) {
    this.shape = shape;
    this.keys = keys;
    this.steps = steps;
  }

  /** Whether the events could have come in another order. */
  static boolean areOpen(Trace trace, HappensBefore order) {
    for (int index = 1; index < trace.events.size(); index++) {
      if (!isOrdered(trace.events.get(index - 1), trace.events.get(index), order)) {
        return true;
      }
    }
    return false;
  }

  static Shape shape(Trace trace, HappensBefore order, Object result) {
    int[] indices = byThread(trace);
    List<Event> events = new ArrayList<>();
    List<BitSet> predecessors = new ArrayList<>();
    for (int later : indices) {
      BitSet before = new BitSet();
      for (int place = 0; place < indices.length; place++) {
        int earlier = indices[place];
        before.set(
            place,
            earlier < later
                && isOrdered(trace.events.get(earlier), trace.events.get(later), order));
      }
      events.add(trace.events.get(later).event());
      predecessors.add(before);
    }
    return new Shape(events, predecessors, result);
  }

  /** Keeps what is needed of a trace with this shape. */
  static EventOrders of(Shape shape, Trace trace, HappensBefore order) {
    long[] keys = new long[trace.size()];
    for (int step = 0; step < keys.length; step++) {
      keys[step] = trace.keys.get(trace.thread.get(step));
    }
    List<BitSet> steps = new ArrayList<>();
    for (int index : byThread(trace)) {
      Trace.Shown shown = trace.events.get(index);
      BitSet before = new BitSet();
      for (int step = 0; step < shown.step() + (shown.isAlone() ? 0 : 1); step++) {
        before.set(step, shown.isAlone() || order.precedes(step, shown.step()));
      }
      steps.add(before);
    }
    return new EventOrders(shape, keys, steps);
  }

  /** The indices of the events, in an order that independent steps do not change. */
  private static int[] byThread(Trace trace) {
    Comparator<Integer> byKey =
        Comparator.comparingLong(
            index -> {
              Trace.Shown shown = trace.events.get(index);
              return shown.isAlone() ? 0 : trace.keys.get(trace.thread.get(shown.step()));
            });
    return IntStream.range(0, trace.events.size())
        .boxed()
        .sorted(byKey)
        .mapToInt(it -> it)
        .toArray();
  }

  private static boolean isOrdered(Trace.Shown earlier, Trace.Shown later, HappensBefore order) {
    return earlier.isAlone() || later.isAlone() || order.precedes(earlier.step(), later.step());
  }

  /** About how many bytes it holds. */
  long size() {
    return 8L * keys.length + steps.size() * (100L + (keys.length + steps.size()) / 8);
  }

  /**
   * Gives `visit` each outcome, and a way to a strategy that leads there, until that returns false
   * or the `allowed` effort is spent. Tells whether it gave them all.
   */
  boolean list(long allowed, BiPredicate<Outcome, Supplier<Strategy>> visit) {
    effort = allowed;
    return list(new ArrayList<>(), new BitSet(), new HashSet<>(), visit);
  }

  private boolean list(
      List<Integer> path,
      BitSet done,
      Set<Progress> seen,
      BiPredicate<Outcome, Supplier<Strategy>> visit) {
    boolean hasExited = !path.isEmpty() && shape.events().get(path.getLast()) instanceof Event.Exit;
    int[] next = hasExited ? new int[0] : candidates(done);
    if (next.length != 1) {
      Outcome shown = Outcome.of(path.stream().map(shape.events()::get).toList(), shape.result());
      if (next.length == 0) {
        return effort-- > 0 && visit.test(shown, () -> leadingThrough(path));
      }
      // Threads that print the same text have many orders with one outcome.
      if (!seen.add(new Progress((BitSet) done.clone(), shown))) {
        return effort-- > 0;
      }
    }
    for (int event : next) {
      path.add(event);
      done.set(event);
      if (!list(path, done, seen, visit)) {
        return false;
      }
      done.clear(path.removeLast());
    }
    return true;
  }

  private int[] candidates(BitSet done) {
    BitSet left = (BitSet) done.clone();
    left.flip(0, shape.events().size());
    return left.stream()
        .filter(event -> !shape.predecessors().get(event).intersects(left))
        .toArray();
  }

  /** Takes, for each event in turn, just the steps that it needs, and at last all the rest. */
  private Strategy leadingThrough(List<Integer> path) {
    BitSet left = new BitSet();
    left.set(0, keys.length);
    long[] plan = new long[keys.length];
    int planned = 0;
    for (int index = 0; index <= path.size(); index++) {
      BitSet needed = (BitSet) left.clone();
      if (index < path.size()) {
        needed.and(steps.get(path.get(index)));
      }
      for (int step = needed.nextSetBit(0); step >= 0; step = needed.nextSetBit(step + 1)) {
        plan[planned++] = keys[step];
      }
      left.andNot(needed);
    }
    return execution -> follow(plan, execution);
  }

  private static SimulatedThread follow(long[] plan, Execution execution) {
    int step = execution.trace.size();
    for (int index = 0; step < plan.length && index < execution.ready.size(); index++) {
      if (execution.ready.get(index).key == plan[step]) {
        return execution.ready.get(index);
      }
    }
    return Strategy.IN_ORDER.choose(execution);
  }
}
