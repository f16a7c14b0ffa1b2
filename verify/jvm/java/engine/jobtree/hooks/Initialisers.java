package jobtree.hooks;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.BitSet;
import jobtree.threads.Execution;
import jobtree.threads.Mode;

/**
 * Initialises each class of the program anew in each execution, on its first use as the JVM does.
 * The rewriter has made its static initialiser an ordinary method, which may print and block.
 */
public final class Initialisers {
  /** That method. It first gives each static field its default value. */
  public static final String METHOD = "$initialise";

  private enum Stage {
    NEW,
    BEGUN,
    DONE,
    FAILED
  }

  private static final class Initialiser {
    final MethodHandle method;
    final BitSet threadsThatKnow = new BitSet();
    Execution execution;
    Stage stage;

    /** Whether it ended before any other thread began, so that all know of it. */
    boolean isSettled;

    Initialiser(MethodHandle method) {
      this.method = method;
    }
  }

  private static final ClassValue<Initialiser> INITIALISERS =
      new ClassValue<>() {
        @Override
        protected Initialiser computeValue(Class<?> type) {
          try {
            MethodHandles.Lookup lookup =
                MethodHandles.privateLookupIn(type, MethodHandles.lookup());
            return new Initialiser(
                lookup.findStatic(type, METHOD, MethodType.methodType(void.class)));
          } catch (ReflectiveOperationException missing) {
            throw new AssertionError(missing);
          }
        }
      };

  private Initialisers() {}

  /** Comes before each use of the class that would initialise it. */
  public static void ensure(Class<?> type) {
    Execution execution = Execution.active();
    if (execution == null) {
      return;
    }
    Initialiser initialiser = INITIALISERS.get(type);
    if (initialiser.execution != execution) {
      initialiser.execution = execution;
      initialiser.stage = Stage.NEW;
      initialiser.isSettled = false;
      initialiser.threadsThatKnow.clear();
    }
    int me = execution.running().index;
    if (initialiser.isSettled || initialiser.threadsThatKnow.get(me)) {
      return;
    }
    execution.step(initialiser, 0, Mode.READ);
    if (initialiser.stage != Stage.DONE) {
      execution.monitors.enter(initialiser);
      try {
        initialise(execution, type, initialiser);
      } finally {
        execution.monitors.exit(initialiser);
      }
    }
    initialiser.threadsThatKnow.set(me);
  }

  private static void initialise(Execution execution, Class<?> type, Initialiser initialiser) {
    if (initialiser.stage == Stage.FAILED) {
      throw new NoClassDefFoundError("Could not initialize class " + type.getName());
    }
    if (initialiser.stage != Stage.NEW) {
      return;
    }
    int me = execution.running().index;
    initialiser.stage = Stage.BEGUN;
    initialiser.threadsThatKnow.set(me);
    try {
      initialiser.method.invokeExact();
    } catch (Throwable thrown) {
      initialiser.stage = Stage.FAILED;
      initialiser.threadsThatKnow.clear(me);
      throw thrown instanceof Error error ? error : new ExceptionInInitializerError(thrown);
    }
    execution.step(initialiser, 0, Mode.WRITE);
    initialiser.stage = Stage.DONE;
    initialiser.isSettled = execution.isAlone();
  }
}
