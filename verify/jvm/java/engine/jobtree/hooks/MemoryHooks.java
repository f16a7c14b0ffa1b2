package jobtree.hooks;

import java.util.IdentityHashMap;
import java.util.Map;
import jobtree.threads.Execution;
import jobtree.threads.Locations;
import jobtree.threads.Mode;
import jobtree.threads.Registers;
import jobtree.threads.SimulatedThread;

/** Fields, array elements, atomics and loops. A hook comes before the access that it stands for. */
public final class MemoryHooks {
  /** The slot of the field of each field updater. */
  private static final Map<Object, Integer> SLOTS = new IdentityHashMap<>();

  private static int hashesOutsideExecutions;

  private MemoryHooks() {}

  /** The slot of the field with this name. Two that share one only conflict more often. */
  public static int slotOf(String field) {
    return field.hashCode() & Integer.MAX_VALUE;
  }

  /** A field, or the value of an atomic. */
  public static void access(Object owner, int slot, int mode) {
    Execution execution = Execution.active();
    if (execution != null) {
      execution.step(owner, slot, mode);
    }
  }

  /** An element of an array, plain or atomic. */
  public static void accessElement(Object array, int index, int mode) {
    access(array, index & Locations.INDEX_MASK, mode);
  }

  /** A field, through its updater. */
  public static void accessThrough(Object updater, Object owner, int mode) {
    Execution execution = Execution.active();
    if (execution != null) {
      execution.step(owner, execution.isAlone() ? 0 : SLOTS.get(updater), mode);
    }
  }

  /** Follows the making of a field updater. */
  public static void madeUpdater(Object updater, String field) {
    SLOTS.put(updater, slotOf(field));
  }

  /** Follows a compare-and-set. That was announced as a read, which is all it is if it fails. */
  public static void exchanged(boolean succeeded) {
    Execution execution = Execution.active();
    if (succeeded && execution != null) {
      SimulatedThread me = execution.running();
      if (execution.isAlone()) {
        Registers.hasActed = true;
      } else {
        execution.use(me.target, Mode.WRITE);
      }
    }
  }

  /** Follows an atomic's update by a function, which may have taken steps before the write. */
  public static void updated(Object atomic) {
    Execution execution = Execution.active();
    if (execution != null && !execution.isAlone()) {
      execution.use(execution.locations.of(atomic, 0), Mode.WRITE);
    }
  }

  /** The top of a loop that could be a busy wait. */
  public static void mayWait(int loop) {
    Execution execution = Execution.active();
    if (execution != null) {
      execution.busyLoops.atTop(loop);
    }
  }

  /** The top of any loop of the program's own. */
  public static void compute() {
    Execution execution = Execution.active();
    if (execution != null) {
      execution.compute();
    }
  }

  /** The start of a method that counts as one step. */
  public static void beginAtomic() {
    Execution execution = Execution.active();
    if (execution != null) {
      execution.beginAtomic();
    }
  }

  /** The end of such a method. */
  public static void endAtomic() {
    Execution execution = Execution.active();
    if (execution != null) {
      execution.endAtomic();
    }
  }

  /** An object's hash code, given its last one or 0. The JVM's would differ between executions. */
  public static int hash(int known) {
    if (known != 0) {
      return known;
    }
    Execution execution = Execution.active();
    long drawn = execution == null ? ++hashesOutsideExecutions : execution.running().draw() >>> 33;
    return Math.max(1, (int) drawn);
  }
}
