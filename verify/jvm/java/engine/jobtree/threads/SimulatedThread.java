package jobtree.threads;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import jdk.internal.vm.Continuation;
import jdk.internal.vm.ContinuationScope;

/** One thread of a program. Its {@link Thread} is never really started. */
public final class SimulatedThread {
  static final ContinuationScope SCOPE = new ContinuationScope("jobtree");

  /** Threads are numbered as they start. */
  public final int index;

  /** A hash of who started it, which stays the same when independent steps are reordered. */
  public final long key;

  /** What the program gets from {@link Thread#currentThread}. */
  public Thread identity;

  /** What its next step uses first, or null. */
  public Location target;

  /** How that step uses it. */
  public int mode;

  /** For the strategy's own use. */
  public int priority;

  /** Whether its latest step has the JDK's location. */
  public boolean isInJdkStep;

  /** Bytes that it has given to standard output, in a call that has not returned yet. */
  public ByteArrayOutputStream unprinted;

  /** What it is parked for, or null. */
  public Object blocker;

  /** Runs just before it ends, if not null. */
  public Runnable atEnd;

  /** How many numbers it has drawn for threads and hash codes. */
  private int draws;

  final Continuation continuation;
  Gate permit;
  Gate end;
  boolean hasEnded;

  /** Its place in the list of ready threads, or -1. */
  int readyIndex = -1;

  long readySince;

  /** The step of another thread that made its next step possible, or -1. */
  int enabledBy = -1;

  /** The gate that it waits at, or null. */
  Gate awaited;

  boolean isInterruptible;

  /** Whether a deadline or an interrupt has ended its wait. */
  boolean isReleased;

  /** How many sections are open that count as one step, and whether that step has begun. */
  int atomicDepth;

  boolean isInAtomicStep;

  /** What it has read since the top of its loop. */
  final List<BusyLoops.Read> reads = new ArrayList<>(0);

  boolean isSpinning;
  boolean savedHasActed;
  int savedLoop;

  /** How many times in a row it has read the clock with little work between. */
  int polls;

  long stepsAtLastPoll;
  long timeAtLastPoll;

  SimulatedThread(int index, long key, Thread identity, Runnable body) {
    this.index = index;
    this.key = key;
    this.identity = identity;
    continuation =
        new Continuation(SCOPE, body) {
          @Override
          protected void onPinned(Pinned reason) {
            // The caller of `yield` learns of it from the result.
          }
        };
  }

  /** Whether it can take a step now. */
  public boolean isReady() {
    return readyIndex >= 0;
  }

  /** Whether it is in a loop that only another thread can end. */
  public boolean isSpinning() {
    return isSpinning;
  }

  /** Whether its body has returned or thrown. */
  public boolean hasEnded() {
    return hasEnded;
  }

  /** Where it stands. It must not be the running thread. */
  public StackTraceElement[] stack() {
    return continuation.getStackTrace();
  }

  /** A number that looks random, and depends only on this thread's own past. */
  public long draw() {
    return mix(key + ++draws);
  }

  static long mix(long value) {
    long mixed = (value ^ value >>> 31) * 0x9E3779B97F4A7C15L;
    return (mixed ^ mixed >>> 29) * 0xD1B54A32D192ED03L;
  }
}
