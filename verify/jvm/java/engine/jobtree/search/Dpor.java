package jobtree.search;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import jobtree.threads.Execution;
import jobtree.threads.Mode;
import jobtree.threads.SimulatedThread;
import jobtree.threads.Strategy;
import jobtree.threads.Trace;

/**
 * Dynamic partial-order reduction, with source sets and sleep sets (Abdulla, Aronis, Jonsson and
 * Sagonas, POPL 2014). It runs at least one of each class of executions that differ only in the
 * order of independent steps.
 */
final class Dpor implements Strategy, HappensBefore.Races {
  /**
   * A list of threads whose next step has been tried already, and need not be until a conflicting
   * step is taken.
   *
   * @param accesses twice the id of each location, plus 1 for a write
   * @param firstUnknown locations from this id on were new in that step, so their ids may differ
   *     now
   */
  private record Sleeper(int thread, int[] accesses, int firstUnknown, Sleeper next) {}

  /** The choice of one step. */
  private static final class Node {
    final BitSet untried = new BitSet();
    int thread;
    int locations;
    Sleeper sleepers;
  }

  private final Trace trace;
  private final HappensBefore order;

  /** Only the first {@link #depth} are in use. */
  private final List<Node> nodes = new ArrayList<>();

  private int depth;

  /** The first step of this execution that the last did not have. */
  private int firstNew;

  private boolean isDeterministic = true;

  Dpor(Trace trace, HappensBefore order) {
    this.trace = trace;
    this.order = order;
  }

  int firstNew() {
    return firstNew;
  }

  /** False once the same choices have led to different steps. */
  boolean isDeterministic() {
    return isDeterministic;
  }

  @Override
  public SimulatedThread choose(Execution execution) {
    int step = trace.size();
    if (step >= Trace.MAX_STEPS) {
      return IN_ORDER.choose(execution);
    }
    if (step < depth) {
      Node node = nodes.get(step);
      SimulatedThread thread = execution.threads.withIndex(node.thread);
      boolean isReady = thread != null && thread.isReady();
      // A thread that has not been tried here may turn out to be blocked.
      isDeterministic &=
          node.locations == execution.locations.count() && (isReady || step == firstNew);
      return isReady && isDeterministic ? thread : null;
    }
    Sleeper sleepers = step == 0 ? null : stillAsleep(nodes.get(step - 1).sleepers, step - 1);
    SimulatedThread thread = execution.ready.fairChoice(it -> !isAsleep(sleepers, it.index));
    if (thread != null) {
      if (depth == nodes.size()) {
        nodes.add(new Node());
      }
      Node node = nodes.get(depth++);
      node.untried.clear();
      node.thread = thread.index;
      node.locations = execution.locations.count();
      node.sleepers = sleepers;
    }
    return thread;
  }

  /** Sees to it that some execution begins, in place of `earlier`, on the way to `later`. */
  @Override
  public void found(int earlier, int later, int thread, boolean isFree) {
    Node node = nodes.get(earlier);
    int first = isFree ? thread : -1;
    if (isFree && isCovered(node, thread)) {
      return;
    }
    for (int step = earlier + 1; step < later; step++) {
      // Such a step follows nothing from `earlier` on, so it could be taken there.
      if (order.latestPredecessor(step) < earlier) {
        if (isCovered(node, trace.thread.get(step))) {
          return;
        }
        first = first < 0 ? trace.thread.get(step) : first;
      }
    }
    first = first < 0 ? thread : first;
    if (!isCovered(node, first)) {
      node.untried.set(first);
    }
  }

  /** Prepares the next execution. False if there is none. */
  boolean advance() {
    for (; depth > 0; depth--) {
      int step = depth - 1;
      Node node = nodes.get(step);
      if (!node.untried.isEmpty()) {
        if (step < trace.size()) {
          node.sleepers = new Sleeper(node.thread, accesses(step), node.locations, node.sleepers);
        }
        node.thread = node.untried.nextSetBit(0);
        node.untried.clear(node.thread);
        firstNew = step;
        return true;
      }
    }
    return false;
  }

  private static boolean isCovered(Node node, int thread) {
    return node.thread == thread || node.untried.get(thread) || isAsleep(node.sleepers, thread);
  }

  private static boolean isAsleep(Sleeper sleepers, int thread) {
    return sleepers != null && (sleepers.thread() == thread || isAsleep(sleepers.next(), thread));
  }

  private Sleeper stillAsleep(Sleeper sleeper, int step) {
    if (sleeper == null) {
      return null;
    }
    Sleeper rest = stillAsleep(sleeper.next(), step);
    if (conflicts(sleeper, step)) {
      return rest;
    }
    return rest == sleeper.next()
        ? sleeper
        : new Sleeper(sleeper.thread(), sleeper.accesses(), sleeper.firstUnknown(), rest);
  }

  private boolean conflicts(Sleeper sleeper, int step) {
    for (int access = trace.firstAccess(step); access < trace.firstAccess(step + 1); access++) {
      int location = Math.min(trace.location.get(access), sleeper.firstUnknown());
      boolean isWrite = trace.mode.get(access) != Mode.READ;
      for (int own : sleeper.accesses()) {
        if (Math.min(own / 2, sleeper.firstUnknown()) == location && (isWrite || own % 2 == 1)) {
          return true;
        }
      }
    }
    return false;
  }

  private int[] accesses(int step) {
    int first = trace.firstAccess(step);
    int[] accesses = new int[trace.firstAccess(step + 1) - first];
    for (int index = 0; index < accesses.length; index++) {
      int isWrite = trace.mode.get(first + index) == Mode.READ ? 0 : 1;
      accesses[index] = 2 * trace.location.get(first + index) + isWrite;
    }
    return accesses;
  }
}
