package jobtree.threads;

import java.util.ArrayList;
import java.util.List;

/**
 * The steps of one execution, with what each used. Steps that a program takes while it has only one
 * thread are left out.
 *
 * <p>Whenever no thread can go on, a new <em>phase</em> begins. Each step happens before all steps
 * of later phases.
 */
public final class Trace {
  /** Beyond so many steps, only the schedule and the events are kept. */
  public static final int MAX_STEPS = 200_000;

  /**
   * An event, and the step that showed it.
   *
   * @param isAlone whether no other thread existed. It then comes after all steps before `step`,
   *     and before all others
   */
  public record Shown(Event event, int step, boolean isAlone) {}

  /** A thread that was still waiting at a gate when the phase before step `end` was over. */
  public record Blocked(int end, int thread, int gate) {}

  /** For each step, the index of its thread. */
  public final Ints thread = new Ints();

  /** For each step, the step that started or woke its thread just before, or -1. */
  public final Ints enabledBy = new Ints();

  /** For each step, the first step of its phase. */
  public final Ints phaseStart = new Ints();

  /** For each access, the id of its location. */
  public final Ints location = new Ints();

  /** For each access, its {@link Mode}. */
  public final Ints mode = new Ints();

  /** For each thread, its key. */
  public final List<Long> keys = new ArrayList<>();

  /** In order. */
  public final List<Shown> events = new ArrayList<>();

  /** In order. */
  public final List<Blocked> blocked = new ArrayList<>();

  private final Ints firstAccess = new Ints();
  private final Ints runs = new Ints();
  private int phase;
  private boolean isWhole = true;

  /** Whether the work that is going on belongs to the last step here. */
  private boolean isInStep;

  /** How many steps it has. */
  public int size() {
    return thread.size();
  }

  /** False if steps were left out for their number. */
  public boolean isWhole() {
    return isWhole;
  }

  /** The index of a step's first access. For {@link #size}, the number of accesses. */
  public int firstAccess(int step) {
    return step < size() ? firstAccess.get(step) : location.size();
  }

  /** Its schedule, which is always whole. */
  public Schedule schedule() {
    return new Schedule(runs.toArray());
  }

  /** The step that is going on, or -1 if that is not recorded. */
  int currentStep() {
    return isInStep ? size() - 1 : -1;
  }

  void clear() {
    for (Ints list : List.of(thread, enabledBy, phaseStart, location, mode, firstAccess, runs)) {
      list.clear();
    }
    keys.clear();
    events.clear();
    blocked.clear();
    phase = 0;
    isWhole = true;
    isInStep = false;
  }

  void addStep(SimulatedThread taker) {
    int last = runs.size() - 2;
    if (last >= 0 && runs.get(last) == taker.index) {
      runs.set(last + 1, runs.get(last + 1) + 1);
    } else {
      runs.add(taker.index);
      runs.add(1);
    }
    isWhole &= size() < MAX_STEPS;
    isInStep = isWhole;
    if (isWhole) {
      thread.add(taker.index);
      enabledBy.add(taker.enabledBy);
      phaseStart.add(phase);
      firstAccess.add(location.size());
    }
  }

  void addAccess(Location used, int how) {
    if (isInStep) {
      location.add(used.id);
      mode.add(how);
    }
  }

  void addEvent(Event event) {
    events.add(new Shown(event, isInStep ? size() - 1 : size(), !isInStep));
  }

  void addBlocked(SimulatedThread waiter) {
    if (isWhole && phase < size()) {
      blocked.add(new Blocked(size(), waiter.index, waiter.awaited.id));
    }
  }

  void endPhase() {
    phase = size();
    isInStep = false;
  }
}
