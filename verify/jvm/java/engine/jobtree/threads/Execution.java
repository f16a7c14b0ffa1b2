package jobtree.threads;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import jdk.internal.vm.Continuation;

/**
 * One run of a program, under one strategy.
 *
 * <p>The running thread asks the strategy itself, and yields only if another is chosen. An
 * execution that ends leaves its threads where they stand: nothing unwinds.
 */
public final class Execution {
  /** The most characters that one execution may print. */
  public static final int MAX_OUTPUT = 32 << 20;

  /** Computation takes no time until so many steps have been taken at one instant. */
  private static final int FREE_STEPS = 100_000;

  /** From then on, so many steps take a millisecond. The limits are checked as often. */
  private static final int STEPS_PER_MILLISECOND = 20_000;

  /** Daemons run on for so many steps after the exit, to show what they might have done before. */
  private static final int STEPS_AFTER_EXIT = 20_000;

  /** A trace that is no longer whole lets go of its objects at this many. */
  private static final int MAX_OBJECTS = 1 << 18;

  /** The text of Kotlin's debug strings has this in place of an address. Output leaves it out. */
  public static final String ADDRESS = "\ufdd0";

  /**
   * What one execution may use.
   *
   * @param deadline in terms of {@link System#nanoTime}
   * @param endsAtExit whether daemons stop at the exit, which only a search has reason not to want
   */
  public record Bounds(long steps, long deadline, boolean endsAtExit) {}

  private static Execution current;
  private static Thread carrier;
  private static int mutes;

  public final Trace trace;
  public final Locations locations = new Locations();
  public final ReadyThreads ready = new ReadyThreads();
  public final Clock clock = new Clock();
  public final Threads threads = new Threads(this);
  public final Waits waits = new Waits(this);
  public final Monitors monitors = new Monitors(this);
  public final BusyLoops busyLoops = new BusyLoops(this);

  private final Strategy strategy;
  private final Bounds bounds;
  private final List<Observer> observers = new ArrayList<>(0);
  private SimulatedThread running;
  private SimulatedThread next;
  private SimulatedThread idleWaiter;
  private boolean idleWaiterOutlastsAlarms;

  /** Whether one thread has had the phase to itself so far. Its steps then need no record. */
  private boolean isAlone = true;

  private boolean hasHadCompany;
  private boolean hasComputedLong;
  private boolean hasForgottenViews;
  private long steps;
  private long nextCheck = STEPS_PER_MILLISECOND;
  private long stepsAtLastTick;
  private long stepsAtExit = -1;
  private long printed;
  private long draws;
  private boolean isOver;
  private Limit limit;
  private Doubt doubt;
  private Object result;

  /** It will empty the trace, and fill it. */
  public Execution(Trace trace, Strategy strategy, Bounds bounds) {
    this.trace = trace;
    this.strategy = strategy;
    this.bounds = bounds;
  }

  /** The execution whose thread is calling, or null if the caller is not simulated now. */
  public static Execution active() {
    return mutes == 0 && Thread.currentThread() == carrier ? current : null;
  }

  /** Until the matching {@link #unmute}, code runs as if there were no simulation. */
  public static void mute() {
    if (Thread.currentThread() == carrier) {
      mutes++;
    }
  }

  /** Ends one {@link #mute}. */
  public static void unmute() {
    if (Thread.currentThread() == carrier) {
      mutes--;
    }
  }

  /** Whether the caller is the real thread that runs the simulated ones. */
  public static boolean isOnCarrier() {
    return Thread.currentThread() == carrier;
  }

  /** Runs the body as the main thread, until no thread can go on or a limit is reached. */
  public void run(Runnable main) {
    carrier = Thread.currentThread();
    mutes = 0;
    trace.clear();
    Thread identity = new Thread(null, null, "main", 0, false);
    identity.setDaemon(false);
    next = threads.start(identity, main);
    try {
      while (next != null) {
        resume(next);
      }
    } catch (OutOfMemoryError error) {
      limit = Limit.MEMORY;
    } finally {
      current = null;
    }
  }

  private void resume(SimulatedThread thread) {
    running = thread;
    current = this;
    Registers.hasActed = thread.savedHasActed;
    Registers.loop = thread.savedLoop;
    thread.continuation.run();
    thread.savedHasActed = Registers.hasActed;
    thread.savedLoop = Registers.loop;
    if (thread.continuation.isDone()) {
      next = pick();
    }
  }

  /** The thread that is taking a step. It is null while an alarm rings. */
  public SimulatedThread running() {
    return running;
  }

  /** Whether accesses need no location, as there is no other thread. */
  public boolean isAlone() {
    return isAlone;
  }

  /** How many steps all threads have taken. Each round of a loop counts as one too. */
  public long steps() {
    return steps;
  }

  /** Why it was stopped early, or null. */
  public Limit limit() {
    return limit;
  }

  /** Why reordering its steps might give another result, or null. */
  public Doubt doubt() {
    boolean isSpeedFelt = hasComputedLong && (hasHadCompany || clock.isUsed());
    if (doubt != null) {
      return doubt;
    } else if (isSpeedFelt) {
      return Doubt.LONG_COMPUTATION;
    }
    return hasForgottenViews && hasHadCompany ? Doubt.FORGOTTEN_VIEWS : null;
  }

  /** Notes that a call on an older iterator or view no longer counts as one on its collection. */
  public void forgetViews() {
    hasForgottenViews = true;
  }

  /** What it has shown so far. */
  public Outcome outcome() {
    return Outcome.of(trace.events.stream().map(Trace.Shown::event).toList(), result);
  }

  /** Makes a value part of the outcome. */
  public void report(Object value) {
    result = value;
  }

  /** Tells the observer of all that follows. */
  public void observe(Observer observer) {
    observers.add(observer);
  }

  /** Takes a step that uses one part of an object. */
  public void step(Object owner, int slot, int mode) {
    if (isAlone) {
      Registers.hasActed |= mode != Mode.READ;
      countStep();
    } else {
      step(locations.of(owner, slot), mode);
    }
  }

  /** Takes a step that uses a location. */
  public void step(Location location, int mode) {
    awaitTurn(location, mode);
    use(location, mode);
  }

  /** Adds a use of a location to the step that is going on. */
  public void use(Location location, int mode) {
    trace.addAccess(location, mode);
    if (mode == Mode.READ) {
      busyLoops.noteRead(running, location);
    } else {
      busyLoops.noteWrite(location);
    }
  }

  /** Returns when the running thread may begin a step, which will use this location if any. */
  public void awaitTurn(Location location, int mode) {
    SimulatedThread me = running;
    me.target = location;
    me.mode = mode;
    if (me.isInAtomicStep && me.isReady()) {
      return;
    }
    countStep();
    next = pick();
    if (next != me && !Continuation.yield(SimulatedThread.SCOPE)) {
      if (!me.isReady()) {
        throw Unsupported.stop("a thread waits inside code that the JDK calls under a lock");
      }
      doubt = Doubt.PINNED;
    }
    beginStep();
  }

  void beginStep() {
    SimulatedThread me = running;
    if (!isAlone) {
      trace.addStep(me);
    }
    ready.noteStep(me);
    me.enabledBy = -1;
    me.isInJdkStep = false;
    me.isInAtomicStep = me.atomicDepth > 0;
  }

  /** All accesses until the matching {@link #endAtomic} are one step, unless the thread blocks. */
  public void beginAtomic() {
    running.atomicDepth++;
  }

  /** Ends one {@link #beginAtomic}. */
  public void endAtomic() {
    running.isInAtomicStep &= --running.atomicDepth > 0;
  }

  /** Counts work that uses no location. A thread that does nothing else still lets others run. */
  public void compute() {
    countStep();
    if (!isAlone && steps % ReadyThreads.FAIR_SHARE == 0) {
      awaitTurn(null, Mode.READ);
    }
  }

  private void countStep() {
    if (++steps >= nextCheck) {
      checkLimits();
    }
  }

  private void checkLimits() {
    nextCheck = steps + STEPS_PER_MILLISECOND;
    if (stepsAtExit >= 0 && steps - stepsAtExit > STEPS_AFTER_EXIT) {
      doubt = Doubt.ENDLESS_DAEMON;
      end(null);
    } else if (steps > bounds.steps()) {
      end(Limit.STEPS);
    } else if (System.nanoTime() - bounds.deadline() > 0) {
      end(Limit.TIME);
    } else if (stepsAtExit < 0 && steps - stepsAtLastTick > FREE_STEPS) {
      hasComputedLong = true;
      moveClock(clock.peek() + 1);
    }
    if (!trace.isWhole() && locations.objects() > MAX_OBJECTS) {
      locations.forgetObjects();
      busyLoops.wakeAll();
    }
  }

  /** Returns only if the thread is pinned. It then ends at its next step. */
  private void end(Limit reached) {
    limit = stepsAtExit < 0 ? reached : null;
    isOver = true;
    next = null;
    Continuation.yield(SimulatedThread.SCOPE);
  }

  /** Takes a step that shows outside the program. It uses no location, so it can be reordered. */
  public void show(Event event) {
    if (!isAlone) {
      awaitTurn(null, Mode.READ);
    }
    Registers.hasActed = true;
    trace.addEvent(event);
    if (stepsAtExit < 0) {
      mute();
      observers.forEach(observer -> observer.showed(event));
      unmute();
    }
    printed += event instanceof Event.Print print ? print.text().length() : 1;
    if (printed > MAX_OUTPUT) {
      end(Limit.OUTPUT);
    }
  }

  /** Shows what the running thread has given to standard output. */
  public void printPending() {
    if (running.unprinted != null) {
      String text = running.unprinted.toString(StandardCharsets.UTF_8);
      running.unprinted = null;
      show(new Event.Print(withoutAddresses(text)));
    }
  }

  /** The text as output shows it. */
  public static String withoutAddresses(String text) {
    return text.replace("@" + ADDRESS, "");
  }

  /** Ends the JVM. Does not return. */
  public void exit(int status) {
    printPending();
    show(new Event.Exit(status));
    stepsAtExit = stepsAtExit < 0 ? steps : stepsAtExit;
    isOver = bounds.endsAtExit();
    waits.await(locations.gate(false), Clock.NEVER, false);
  }

  /** Blocks until no other thread can go on and, if `outlastsAlarms`, no alarm is set. */
  public void awaitIdle(boolean outlastsAlarms) {
    idleWaiter = running;
    idleWaiterOutlastsAlarms = outlastsAlarms;
    ready.set(running, false);
    awaitTurn(null, Mode.READ);
  }

  void expectCompany() {
    isAlone = false;
    hasHadCompany |= threads.aliveCount() > 1;
  }

  long draw() {
    return ++draws;
  }

  /** The thread of the next step, or null at the end. */
  private SimulatedThread pick() {
    while (!isOver && ready.size() == 0) {
      beginPhase();
    }
    if (isOver) {
      return null;
    }
    SimulatedThread chosen = isAlone ? ready.get(0) : strategy.choose(this);
    if (chosen == null) {
      waits.traceContenders();
      isOver = true;
      limit = Limit.ABANDONED;
    }
    return chosen;
  }

  private void beginPhase() {
    waits.traceContenders();
    trace.endPhase();
    if (stepsAtExit >= 0) {
      isOver = true;
    } else if (!busyLoops.retry()) {
      isAlone = threads.aliveCount() == 1;
      awaitNews();
    }
  }

  private void awaitNews() {
    long alarm = clock.nextAlarm();
    if (idleWaiter != null && (alarm == Clock.NEVER || !idleWaiterOutlastsAlarms)) {
      ready.set(idleWaiter, true);
      idleWaiter = null;
    } else if (alarm != Clock.NEVER) {
      stepsAtLastTick = steps;
      moveClock(alarm);
    } else {
      isOver = true;
    }
  }

  private void moveClock(long time) {
    SimulatedThread interrupted = running;
    running = null;
    mutes++;
    if (time > clock.peek()) {
      observers.forEach(observer -> observer.ticked(time - clock.peek()));
    }
    clock.moveTo(time);
    mutes--;
    running = interrupted;
  }
}
