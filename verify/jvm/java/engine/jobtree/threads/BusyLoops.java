package jobtree.threads;

import java.util.ArrayList;
import java.util.List;

/**
 * Turns a busy wait into a real one.
 *
 * <p>The rewriter marks each loop that carries no local variable from one round to the next. If a
 * round of such a loop changes nothing, and all that it read is as it was, the next round would be
 * the same. So the thread sleeps until one of those locations is written, and no outcome is lost.
 */
public final class BusyLoops {
  /** A location, and how often it had been written when it was read. */
  record Read(Location location, int writes) {}

  /** A loop that reads the clock every so many steps, or more often, may be waiting for it. */
  private static final int POLLING_DISTANCE = 20;

  /** After so many such reads in a row, it is taken to. */
  private static final int POLLS_BEFORE_WAITING = 100;

  private static final int POLLS_PER_MILLISECOND = 4;

  private final Execution execution;
  private final List<SimulatedThread> spinners = new ArrayList<>(0);
  private boolean isRetrying;

  BusyLoops(Execution execution) {
    this.execution = execution;
  }

  /** The running thread is at the top of the marked loop with this number. */
  public void atTop(int loop) {
    // A wait of the program's may call into a loop of the library, which goes round only once.
    if (loop < 0 && Registers.loop > 0 && !Registers.hasActed) {
      return;
    }
    SimulatedThread me = execution.running();
    if (Registers.loop == loop && !Registers.hasActed) {
      if (execution.isAlone()) {
        // The next round will note what it reads.
        execution.expectCompany();
      } else if (isUnchanged(me.reads)) {
        sleep(me);
      }
    }
    me.reads.clear();
    Registers.loop = loop;
    Registers.hasActed = false;
  }

  /** The program reads the clock. If it does little else, that takes time. */
  public void noteClockRead() {
    SimulatedThread me = execution.running();
    boolean hasWaited = execution.clock.peek() != me.timeAtLastPoll;
    boolean hasWorked = execution.steps() - me.stepsAtLastPoll > POLLING_DISTANCE;
    me.polls = hasWaited || hasWorked ? 0 : me.polls + 1;
    if (me.polls >= POLLS_BEFORE_WAITING && me.polls % POLLS_PER_MILLISECOND == 0) {
      execution.waits.await(execution.locations.gate(false), execution.clock.after(1), false);
    }
    me.stepsAtLastPoll = execution.steps();
    me.timeAtLastPoll = execution.clock.peek();
  }

  private static boolean isUnchanged(List<Read> reads) {
    for (Read read : reads) {
      if (read.location().writes != read.writes()) {
        return false;
      }
    }
    return true;
  }

  private void sleep(SimulatedThread me) {
    me.reads.forEach(read -> read.location().addSpinner(me));
    me.isSpinning = true;
    spinners.add(me);
    execution.ready.set(me, false);
    execution.awaitTurn(null, Mode.READ);
  }

  void noteRead(SimulatedThread me, Location location) {
    if (Registers.loop != Registers.NO_LOOP && !Registers.hasActed) {
      me.reads.add(new Read(location, location.writes));
    }
  }

  void noteWrite(Location location) {
    Registers.hasActed = true;
    location.writes++;
    if (location.spinners != null) {
      location.spinners.forEach(this::wake);
      location.spinners = null;
    }
  }

  private void wake(SimulatedThread spinner) {
    if (spinner.isSpinning) {
      spinner.isSpinning = false;
      spinners.remove(spinner);
      spinner.enabledBy = execution.trace.currentStep();
      execution.ready.set(spinner, true);
    }
  }

  /**
   * Gives each spinner one more round before the clock moves or a hang is reported, as a loop may
   * read what is no location. Tells whether it woke any.
   */
  boolean retry() {
    isRetrying = !isRetrying && !spinners.isEmpty();
    if (isRetrying) {
      wakeAll();
    }
    return isRetrying;
  }

  void wakeAll() {
    List.copyOf(spinners).forEach(this::wake);
  }
}
