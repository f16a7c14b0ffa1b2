package jobtree.hooks;

import java.lang.reflect.Array;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import jobtree.threads.Execution;
import jobtree.threads.Location;
import jobtree.threads.Locations;
import jobtree.threads.Mode;
import jobtree.threads.Registers;

/**
 * Calls into the JDK. Its code has no steps of its own, so a call is one step until it blocks or
 * calls back.
 */
public final class CallHooks {
  /** A call that changes nothing. */
  public static final int LOOKS = 0;

  /** A `get`, which changes no collection, but may wait for a future. */
  public static final int GETS = 1;

  /** Any other call. */
  public static final int CHANGES = 2;

  private enum Kind {
    /** It never changes, or threads are not expected to share it. */
    UNTRACKED,
    /** It is a location. */
    MUTABLE,
    /** The same, and each call on it takes its monitor. */
    LOCKING,
    /** Each of its elements is a location. */
    ARRAY,
    /** It may share state with objects that the call does not name. */
    SYNCHRONISER
  }

  private static final ClassValue<Kind> KINDS =
      new ClassValue<>() {
        @Override
        protected Kind computeValue(Class<?> type) {
          return kindOf(type);
        }
      };

  /** The collection behind each iterator or view that {@link #viewsOf} has made. */
  private static final Map<Object, Object> VIEWS = new IdentityHashMap<>();

  private static final int MAX_VIEWS = 1 << 16;
  private static Execution viewsOf;

  /** Whether an earlier operand of this call has begun its step. */
  private static boolean hasStepped;

  private CallHooks() {}

  private static Kind kindOf(Class<?> type) {
    if (type.isArray()) {
      return Kind.ARRAY;
    }
    if (type.getName()
        .matches(
            "java\\.(util\\.(Vector|Stack|Hashtable|Collections\\$Synchronized.*)|lang\\.StringBuffer)")) {
      return Kind.LOCKING;
    }
    boolean isData =
        Collection.class.isAssignableFrom(type) && !BlockingQueue.class.isAssignableFrom(type)
            || Map.class.isAssignableFrom(type)
            || Map.Entry.class.isAssignableFrom(type)
            || Iterator.class.isAssignableFrom(type)
            || Appendable.class.isAssignableFrom(type) && CharSequence.class.isAssignableFrom(type)
            || Random.class.isAssignableFrom(type) && type != ThreadLocalRandom.class
            || type.getPackageName().equals("java.util.concurrent.atomic");
    if (isData) {
      return Kind.MUTABLE;
    }
    boolean isValue =
        Throwable.class.isAssignableFrom(type)
            || type == TimeUnit.class
            || type == ThreadLocalRandom.class;
    for (Class<?> ancestor = type; ancestor != null; ancestor = ancestor.getSuperclass()) {
      if (!isValue && ancestor.getPackageName().startsWith("java.util.concurrent")) {
        return Kind.SYNCHRONISER;
      }
    }
    return Kind.UNTRACKED;
  }

  /** Comes before the operands of a call. */
  public static void begin() {
    hasStepped = false;
  }

  /** The receiver or an argument of a call, and what the call does to it. */
  public static void operand(Object operand, int effect) {
    Execution execution = Execution.active();
    if (execution == null || operand == null) {
      return;
    }
    if (execution.isAlone()) {
      Registers.hasActed |= effect == GETS && KINDS.get(operand.getClass()) == Kind.SYNCHRONISER;
      return;
    }
    Kind kind = KINDS.get(operand.getClass());
    if (kind == Kind.UNTRACKED) {
      return;
    }
    boolean isSynchroniser = kind == Kind.SYNCHRONISER;
    int mode = effect == CHANGES || effect == GETS && isSynchroniser ? Mode.WRITE : Mode.READ;
    Location location =
        isSynchroniser ? execution.locations.jdk : execution.locations.of(behind(operand), 0);
    if (kind == Kind.LOCKING) {
      // The JDK takes the real monitor, and the program the simulated one.
      execution.monitors.enter(operand);
      execution.monitors.exit(operand);
    } else if (!hasStepped) {
      execution.awaitTurn(location, mode);
    }
    execution.use(location, mode);
    int slots =
        kind == Kind.ARRAY ? Math.min(Array.getLength(operand), Locations.INDEX_MASK + 1) : 1;
    for (int slot = 1; slot < slots; slot++) {
      execution.use(execution.locations.of(operand, slot), mode);
    }
    execution.running().isInJdkStep |= isSynchroniser && mode == Mode.WRITE;
    hasStepped = true;
  }

  /** Follows a call that gives an iterator or a view of a collection. */
  public static void madeView(Object view, Object collection) {
    Execution execution = Execution.active();
    if (execution == null) {
      return;
    }
    Object viewed = behind(collection);
    if (viewsOf != execution) {
      VIEWS.clear();
      viewsOf = execution;
    } else if (VIEWS.size() == MAX_VIEWS) {
      VIEWS.clear();
      execution.forgetViews();
    }
    VIEWS.put(view, viewed);
  }

  /** Follows a call that gives an iterator's next element. An entry is a view of its map. */
  public static void gaveElement(Object element, Object iterator) {
    if (element instanceof Map.Entry) {
      madeView(element, iterator);
    }
  }

  private static Object behind(Object view) {
    return viewsOf == Execution.active() ? VIEWS.getOrDefault(view, view) : view;
  }

  /** Comes before a call that may use any synchroniser. */
  public static void callJdk() {
    Execution execution = Execution.active();
    if (execution != null && !execution.isAlone()) {
      execution.step(execution.locations.jdk, Mode.WRITE);
      execution.running().isInJdkStep = true;
    }
  }

  /** In an executor or a future, where the JDK's code goes on after the program's. */
  public static void resumeJdk() {
    Execution execution = Execution.active();
    if (execution != null && !execution.running().isInJdkStep) {
      callJdk();
    }
  }

  /** Comes before a call that reports its own locations, as those of {@link Thread} do. */
  public static void beginStep() {
    Execution execution = Execution.active();
    if (execution != null && !execution.isAlone()) {
      execution.awaitTurn(null, Mode.READ);
    }
  }

  /** Follows a call that may have printed. */
  public static void printed() {
    Execution execution = Execution.active();
    if (execution != null) {
      execution.printPending();
    }
  }
}
