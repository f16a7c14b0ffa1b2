package jobtree.search;

import jobtree.threads.Ints;
import jobtree.threads.Mode;
import jobtree.threads.Trace;

/**
 * The order that the steps of a trace must keep, and its races: the pairs of conflicting steps that
 * nothing else orders.
 */
final class HappensBefore {
  /** The most numbers that the vector clocks of one trace may take. */
  private static final long MAX_CLOCKS = 1 << 24;

  /** Is told of each race. */
  interface Races {
    /**
     * The step `later`, of `thread`, could have come before `earlier`. It may stand for a step that
     * was blocked, and then is the index of the step that came in its place.
     *
     * @param isFree whether no step between the two would have to come before it
     */
    void found(int earlier, int later, int thread, boolean isFree);
  }

  private Trace trace;
  private int threads;

  /**
   * For each step and thread, how many steps of the trace come up to that thread's last before it.
   */
  private final Ints clocks = new Ints();

  private final Ints latestPredecessor = new Ints();
  private final Ints lastStepOfThread = new Ints();

  /** By location, the index of an access or -1. */
  private final Ints lastAccess = new Ints();

  private final Ints lastWrite = new Ints();

  /** By location, the last step before which its gate was open. */
  private final Ints lastOpen = new Ints();

  private final Ints previousAccess = new Ints();
  private final Ints stepOfAccess = new Ints();

  /** The steps that the current one directly follows through its accesses. */
  private final Ints conflicts = new Ints();

  /** Those of them that it might have come before. */
  private final Ints rivals = new Ints();

  /**
   * Analyses a trace, and tells `races`, unless null, of those from step `firstNew` on. False if
   * the trace is too big.
   */
  boolean analyse(Trace analysed, int locations, int firstNew, Races races) {
    trace = analysed;
    threads = trace.keys.size();
    if (!trace.isWhole() || (long) threads * trace.size() > MAX_CLOCKS) {
      return false;
    }
    clocks.fill(threads * trace.size(), 0);
    lastStepOfThread.fill(threads, -1);
    lastAccess.fill(locations, -1);
    lastWrite.fill(locations, -1);
    lastOpen.fill(locations, -1);
    latestPredecessor.clear();
    previousAccess.clear();
    stepOfAccess.clear();
    int blocked = 0;
    for (int step = 0; step <= trace.size(); step++) {
      for (;
          blocked < trace.blocked.size() && trace.blocked.get(blocked).end() == step;
          blocked++) {
        findRace(trace.blocked.get(blocked), races);
      }
      if (step < trace.size()) {
        add(step, step >= firstNew ? races : null);
      }
    }
    return true;
  }

  /** Whether `earlier` is `later`, or must come before it. */
  boolean precedes(int earlier, int later) {
    return clocks.get(later * threads + trace.thread.get(earlier)) > earlier
        || earlier < trace.phaseStart.get(later);
  }

  /** The latest step that this one directly follows, or -1. */
  int latestPredecessor(int step) {
    return latestPredecessor.get(step);
  }

  private void findRace(Trace.Blocked blocked, Races races) {
    int holder = lastOpen.get(blocked.gate());
    int own = lastStepOfThread.get(blocked.thread());
    boolean isInPhase = holder >= trace.phaseStart.get(blocked.end() - 1);
    if (races != null && isInPhase && (own < 0 || !precedes(holder, own))) {
      races.found(holder, blocked.end(), blocked.thread(), false);
    }
  }

  private void add(int step, Races races) {
    int thread = trace.thread.get(step);
    int latestOwn =
        Math.max(join(step, lastStepOfThread.get(thread)), join(step, trace.enabledBy.get(step)));
    conflicts.clear();
    rivals.clear();
    for (int access = trace.firstAccess(step); access < trace.firstAccess(step + 1); access++) {
      addAccess(step, access);
    }
    for (int rival = 0; races != null && rival < rivals.size(); rival++) {
      findRace(rivals.get(rival), step, latestOwn, races);
    }
    int latest = latestOwn;
    for (int conflict = 0; conflict < conflicts.size(); conflict++) {
      latest = Math.max(latest, join(step, conflicts.get(conflict)));
    }
    latestPredecessor.add(latest);
    clocks.set(step * threads + thread, step + 1);
    lastStepOfThread.set(thread, step);
  }

  private void addAccess(int step, int access) {
    int location = trace.location.get(access);
    int mode = trace.mode.get(access);
    int write = lastWrite.get(location);
    stepOfAccess.add(step);
    previousAccess.add(lastAccess.get(location));
    if (mode != Mode.READ) {
      for (int read = lastAccess.get(location); read != write; read = previousAccess.get(read)) {
        follow(step, stepOfAccess.get(read), true);
      }
      lastWrite.set(location, access);
    }
    lastAccess.set(location, access);
    if (write >= 0) {
      follow(step, stepOfAccess.get(write), mode != Mode.PASS);
    }
    // A step cannot come before the one that opened its gate, but can before whoever closed it.
    if (mode == Mode.PASS && lastOpen.get(location) >= 0 && lastOpen.get(location) != step) {
      rivals.add(lastOpen.get(location));
    }
    if (mode == Mode.PASS || mode == Mode.WRITE_WHILE_OPEN) {
      lastOpen.set(location, step);
    }
  }

  private void follow(int step, int earlier, boolean isRival) {
    if (earlier != step) {
      conflicts.add(earlier);
      if (isRival) {
        rivals.add(earlier);
      }
    }
  }

  /** The clock of `step` does not have its conflicts yet. */
  private void findRace(int rival, int step, int latestOwn, Races races) {
    if (precedes(rival, step)) {
      return;
    }
    boolean isFree =
        latestOwn < rival && trace.firstAccess(step + 1) - trace.firstAccess(step) == 1;
    for (int index = 0; index < rivals.size(); index++) {
      int other = rivals.get(index);
      if (other > rival && precedes(rival, other)) {
        return;
      }
      isFree &= other <= rival;
    }
    races.found(rival, step, trace.thread.get(step), isFree);
  }

  /** Adds the clock of `earlier`, unless that is -1, to that of `step`. Gives `earlier`. */
  private int join(int step, int earlier) {
    for (int thread = 0; earlier >= 0 && thread < threads; thread++) {
      int at = step * threads + thread;
      clocks.set(at, Math.max(clocks.get(at), clocks.get(earlier * threads + thread)));
    }
    return earlier;
  }
}
