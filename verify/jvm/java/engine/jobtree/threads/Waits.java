package jobtree.threads;

import java.util.LinkedHashSet;
import java.util.Set;

/** Blocking and waking. Every wait is for a {@link Gate}. */
public final class Waits {
  private static final int INTERRUPT_FLAG = -1;

  private final Execution execution;

  /** The threads that wait for a lock. */
  private final Set<SimulatedThread> contenders = new LinkedHashSet<>(0);

  Waits(Execution execution) {
    this.execution = execution;
  }

  /** The location of a thread's interrupt flag. */
  public Location interruptFlag(Thread thread) {
    return execution.locations.of(thread, INTERRUPT_FLAG);
  }

  /**
   * Takes a step once the gate is open, the deadline has come, or the thread is interrupted. Tells
   * whether the gate is open.
   */
  public boolean await(Gate gate, long deadline, boolean isInterruptible) {
    SimulatedThread me = execution.running();
    me.isReleased = isInterruptible && me.identity.isInterrupted();
    if (!(me.isInAtomicStep && gate.isOpen)) {
      block(me, gate, deadline, isInterruptible);
    }
    int mode = !gate.isOpen ? Mode.WRITE : me.isReleased ? Mode.WRITE_WHILE_OPEN : Mode.PASS;
    execution.use(gate, mode);
    if (isInterruptible) {
      execution.use(interruptFlag(me.identity), Mode.READ);
    }
    return gate.isOpen;
  }

  private void block(SimulatedThread me, Gate gate, long deadline, boolean isInterruptible) {
    me.awaited = gate;
    me.isInterruptible = isInterruptible;
    gate.waiters.add(me);
    execution.ready.set(me, gate.isOpen || me.isReleased);
    if (gate instanceof Monitor) {
      contenders.add(me);
    }
    Clock.Alarm alarm =
        deadline == Clock.NEVER ? null : execution.clock.set(deadline, () -> release(me));

    execution.awaitTurn(gate, Mode.PASS);

    if (alarm != null) {
      execution.clock.cancel(alarm);
    }
    if (gate instanceof Monitor) {
      contenders.remove(me);
    }
    gate.waiters.remove(me);
    me.awaited = null;
  }

  /** Ends a wait, as its deadline would. */
  public void release(SimulatedThread waiter) {
    waiter.isReleased = true;
    execution.ready.set(waiter, true);
  }

  /** Opens a gate, as part of the step that is going on. */
  public void open(Gate gate) {
    execution.use(gate, gate.isOpen ? Mode.WRITE_WHILE_OPEN : Mode.WRITE);
    set(gate, true);
  }

  /** Closes a gate that this step has passed. */
  public void close(Gate gate) {
    set(gate, false);
  }

  private void set(Gate gate, boolean isOpen) {
    gate.isOpen = isOpen;
    for (SimulatedThread waiter : gate.waiters) {
      execution.ready.set(waiter, isOpen || waiter.isReleased);
    }
  }

  /** The gate that {@code LockSupport.unpark} opens for a thread. */
  public Gate permit(SimulatedThread thread) {
    if (thread.permit == null) {
      thread.permit = execution.locations.gate(false);
    }
    return thread.permit;
  }

  /** As {@code LockSupport.park}. */
  public void park(Object blocker, long deadline) {
    SimulatedThread me = execution.running();
    me.blocker = blocker;
    await(permit(me), deadline, true);
    close(me.permit);
    me.blocker = null;
  }

  /** As {@link #await}, but an interrupt ends it with an exception. */
  public void awaitOrThrow(Gate gate, long deadline, String message) throws InterruptedException {
    if (!await(gate, deadline, true) && Thread.interrupted()) {
      throw new InterruptedException(message);
    }
  }

  /** The step that is going on sets a thread's interrupt flag. */
  public void noteInterrupt(Thread thread) {
    execution.use(interruptFlag(thread), Mode.WRITE);
    SimulatedThread target = execution.threads.of(thread);
    if (target != null && target.awaited != null && target.isInterruptible) {
      release(target);
    }
  }

  /** A lock's contender may get no step in this phase, but might have come before its holder. */
  void traceContenders() {
    for (SimulatedThread contender : contenders) {
      execution.trace.addBlocked(contender);
    }
  }
}
