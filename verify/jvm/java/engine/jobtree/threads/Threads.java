package jobtree.threads;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import jdk.internal.misc.Unsafe;

/** The threads of one execution: how they start and end, and when the JVM would exit. */
public final class Threads {
  private static final Unsafe UNSAFE = Unsafe.getUnsafe();
  private static final long RANDOM_SEED =
      UNSAFE.objectFieldOffset(Thread.class, "threadLocalRandomSeed");
  private static final long RANDOM_PROBE =
      UNSAFE.objectFieldOffset(Thread.class, "threadLocalRandomProbe");

  private final Execution execution;

  /** By index. A thread that has ended is null here. */
  private final List<SimulatedThread> all = new ArrayList<>();

  private final Map<Thread, SimulatedThread> byIdentity = new IdentityHashMap<>(4);
  private final List<SimulatedThread> nonDaemons = new ArrayList<>(0);
  private int alive;
  private Throwable thrownByMain;

  Threads(Execution execution) {
    this.execution = execution;
  }

  /** A daemon with this name, for one of the simulation's own threads. */
  public static Thread newDaemon(String name) {
    Execution.mute();
    try {
      Thread thread = new Thread(null, null, name, 0, false);
      thread.setDaemon(true);
      return thread;
    } finally {
      Execution.unmute();
    }
  }

  /** The thread with this index, or null if it has ended or never started. */
  public SimulatedThread withIndex(int index) {
    return index < all.size() ? all.get(index) : null;
  }

  /** The thread that plays this one, or null. */
  public SimulatedThread of(Thread identity) {
    return byIdentity.get(identity);
  }

  /** Those that have not ended, in the order of their start. */
  public List<SimulatedThread> alive() {
    return all.stream().filter(thread -> thread != null).toList();
  }

  /** How many have not ended. */
  public int aliveCount() {
    return alive;
  }

  /** The gate that opens when the thread ends. */
  public Gate end(SimulatedThread thread) {
    if (thread.end == null) {
      thread.end = execution.locations.gate(thread.hasEnded);
    }
    return thread.end;
  }

  /** As {@link Thread#start}. */
  public void start(Thread identity) {
    if (of(identity) != null) {
      throw new IllegalThreadStateException();
    }
    SimulatedThread thread = start(identity, identity);
    execution.use(startOf(identity), Mode.WRITE);
    thread.atEnd = () -> finishJoinable(thread);
    if (!identity.isDaemon()) {
      nonDaemons.add(thread);
      execution.use(startOfNonDaemons(), Mode.WRITE);
    }
  }

  /** Starts a thread that nobody can join. */
  public SimulatedThread start(Thread identity, Runnable body) {
    SimulatedThread parent = execution.running();
    long key = parent == null ? SimulatedThread.mix(execution.draw()) : parent.draw();
    SimulatedThread thread = new SimulatedThread(all.size(), key, identity, () -> live(body));
    UNSAFE.putLong(identity, RANDOM_SEED, key);
    UNSAFE.putInt(identity, RANDOM_PROBE, 1);
    all.add(thread);
    byIdentity.put(identity, thread);
    if (execution.trace.isWhole()) {
      execution.trace.keys.add(key);
    }
    if (++alive > 1) {
      execution.expectCompany();
    }
    thread.enabledBy = execution.trace.currentStep();
    execution.ready.set(thread, true);
    return thread;
  }

  /** The location of whether a thread has been started. */
  public Location startOf(Thread identity) {
    return execution.locations.of(identity, 0);
  }

  /** Runs the body on the running thread, which meanwhile passes for another. */
  public void impersonate(Thread identity, Runnable body) {
    SimulatedThread me = execution.running();
    Thread own = me.identity;
    byIdentity.put(identity, me);
    me.identity = identity;
    try {
      runReporting(body);
    } finally {
      me.identity = own;
      byIdentity.remove(identity, me);
    }
  }

  /** For main, once its own work is done: waits for all threads but the daemons, as a JVM does. */
  public void awaitNonDaemons() {
    finishJoinable(execution.running());
    for (int index = 0; hasNonDaemon(index); index++) {
      execution.waits.await(end(nonDaemons.get(index)), Clock.NEVER, false);
    }
  }

  private boolean hasNonDaemon(int index) {
    execution.step(startOfNonDaemons(), Mode.READ);
    return index < nonDaemons.size();
  }

  private Location startOfNonDaemons() {
    return execution.locations.of(nonDaemons, 0);
  }

  private void finishJoinable(SimulatedThread me) {
    Gate end = end(me);
    execution.awaitTurn(end, Mode.WRITE);
    me.hasEnded = true;
    execution.waits.open(end);
  }

  /** Runs the body, and gives what it throws to the thread's handler. Tells whether it returned. */
  public boolean runReporting(Runnable body) {
    try {
      body.run();
      return true;
    } catch (OutOfMemoryError error) {
      throw error;
    } catch (Throwable thrown) {
      Thread identity = execution.running().identity;
      thrownByMain = identity.threadId() == 1 ? thrown : thrownByMain;
      try {
        identity.getUncaughtExceptionHandler().uncaughtException(identity, thrown);
      } catch (RuntimeException ignoredByTheJvm) {
        // A handler that throws is not reported.
      }
      return false;
    }
  }

  /** Whether the running thread is main, and is reporting that it ended with this exception. */
  public boolean endsMain(Throwable exception) {
    return exception == thrownByMain && execution.running().index == 0;
  }

  private void live(Runnable body) {
    SimulatedThread me = execution.running();
    execution.beginStep();
    runReporting(body);
    execution.printPending();
    if (me.atEnd != null) {
      me.atEnd.run();
    }
    if (me.end == null) {
      byIdentity.remove(me.identity, me);
    }
    me.hasEnded = true;
    all.set(me.index, null);
    alive--;
    execution.ready.set(me, false);
  }
}
