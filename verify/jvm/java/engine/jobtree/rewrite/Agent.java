package jobtree.rewrite;

import static jobtree.rewrite.Interception.replace;
import static jobtree.rewrite.Interception.watch;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import jobtree.hooks.Snapshot;
import jobtree.threads.Unsupported;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Rewrites the JDK's threads, clocks and parking. Its executors, locks, latches and queues are
 * built on those, so they run as they are.
 */
public final class Agent implements ClassFileTransformer {
  private static final String THREAD = "java/lang/Thread";
  private static final String PARKING = "java/util/concurrent/locks/LockSupport";
  private static final String THREADS = Code.HOOKS + "ThreadHooks.";
  private static final String PARKS = Code.HOOKS + "ParkHooks.";
  private static final String SIMULATING = THREADS + "isSimulating";
  private static final String SIMULATED = THREADS + "isSimulated";
  private static final String TO_BE_SIMULATED = THREADS + "isToBeSimulated";

  private static final List<Interception> INTERCEPTIONS =
      List.of(
          replace(THREAD, "start\\(.*", THREADS + "start", TO_BE_SIMULATED),
          replace("java/lang/VirtualThread", "start\\(.*", THREADS + "start", SIMULATING),
          replace(THREAD, "alive\\(.*", THREADS + "isAlive", TO_BE_SIMULATED),
          replace(THREAD, "threadState\\(.*", THREADS + "state", TO_BE_SIMULATED),
          replace(THREAD, "threadId\\(.*", THREADS + "id", SIMULATED),
          replace(THREAD, "join\\(J\\)V", THREADS + "join", TO_BE_SIMULATED),
          replace(THREAD, "sleepNanos\\(.*", THREADS + "sleepNanos", SIMULATING),
          watch(THREAD, "interrupt\\(.*", THREADS + "interrupts"),
          watch(THREAD, "isInterrupted\\(.*", THREADS + "readsInterrupt"),
          watch(THREAD, "interrupted\\(.*", THREADS + "clearsInterrupt"),
          replace(PARKING, "park\\(.*", PARKS + "park", SIMULATING),
          replace(PARKING, "parkNanos\\(.*", PARKS + "parkNanos", SIMULATING),
          replace(PARKING, "parkUntil\\(.*", PARKS + "parkUntil", SIMULATING),
          replace(PARKING, "unpark\\(.*", PARKS + "unpark", SIMULATING),
          replace(
              "java/time/Clock",
              "currentInstant\\(.*",
              Code.HOOKS + "TimeHooks.pollInstant",
              SIMULATING),
          replace(
              "java/util/concurrent/ForkJoinPool",
              "execute\\(Ljava/lang/Runnable;.*",
              Code.HOOKS + "Pools.execute",
              SIMULATING),
          // The JVM's cleaner would shut down an unreachable executor at a moment of its own.
          replace(
              "java/util/concurrent/ThreadPoolExecutor",
              "shutdown\\(.*",
              THREADS + "skip",
              THREADS + "isOutside"));

  /** The JVM itself leans on the concurrent maps, and they neither block nor ask for the thread. */
  private static final Pattern CONCURRENT =
      Pattern.compile("java/util/concurrent/(?!atomic/|Concurrent|CopyOnWrite|ForkJoin).*");

  private static final Pattern TIMER = Pattern.compile("java/util/Timer(Thread|Task)?");

  private static final Pattern CALENDARS =
      Pattern.compile(
          "java/util/(Date|Calendar|GregorianCalendar)|java/time/Clock\\$SystemClock|sun/util/locale/provider/CalendarProviderImpl");

  /** These run the program's tasks, and then go on to change their own state. */
  private static final Pattern EXECUTORS =
      Pattern.compile("java/util/concurrent/(.*Executor.*|.*Future.*|CyclicBarrier)");

  private static final Pattern CALLBACKS =
      Pattern.compile(
          "java/lang/Runnable|java/util/function/.*|java/util/concurrent/(Callable|Executor|ThreadFactory)");

  /** They number the threads and pools that get no name. */
  private static final List<String> COUNTERS =
      List.of(
          "java.lang.Thread$ThreadNumbering",
          "java.util.concurrent.Executors$DefaultThreadFactory",
          "java.util.Timer");

  private static final List<String> HOOKS =
      List.of(
          "hooks.ThreadHooks",
          "hooks.ParkHooks",
          "hooks.TimeHooks",
          "hooks.CallHooks",
          "threads.Execution",
          "threads.Registers");

  private Agent() {}

  /** The JVM calls this before `main`. */
  public static void premain(String ignoredOptions, Instrumentation instrumentation)
      throws ClassNotFoundException, UnmodifiableClassException {
    // Loading one of these later could need a class that is being rewritten to call it.
    for (String hook : HOOKS) {
      Class.forName("jobtree." + hook);
    }
    instrumentation.addTransformer(new Agent(), true);
    Stream<Class<?>> loaded = Stream.of((Class<?>[]) instrumentation.getAllLoadedClasses());
    instrumentation.retransformClasses(
        loaded
            .filter(instrumentation::isModifiableClass)
            .filter(type -> isRewritten(type.getName().replace('.', '/')))
            .toArray(Class<?>[]::new));
    for (String counter : COUNTERS) {
      Snapshot.addStatics(Class.forName(counter));
    }
  }

  private static boolean isRewritten(String name) {
    if (!name.startsWith("java/") && !name.startsWith("sun/util/")) {
      return false;
    }
    for (Interception interception : INTERCEPTIONS) {
      if (interception.owner().equals(name)) {
        return true;
      }
    }
    return name.equals("java/lang/ThreadLocal")
        || CONCURRENT.matcher(name).matches()
        || TIMER.matcher(name).matches()
        || CALENDARS.matcher(name).matches();
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
    if (loader != null || name == null || !isRewritten(name)) {
      return null;
    }
    // The JVM would ignore an exception, and load the class as it is.
    try {
      ClassNode type = Rewriter.read(bytes);
      for (MethodNode method : type.methods) {
        rewrite(name, method);
      }
      for (Interception interception : INTERCEPTIONS) {
        interception.applyTo(type);
      }
      return Rewriter.write(type);
    } catch (RuntimeException | LinkageError cause) {
      throw Unsupported.stop("jobtree cannot rewrite this JDK's class " + name + ": " + cause);
    }
  }

  private static void rewrite(String owner, MethodNode method) {
    Substitutes substitutes = substitutesIn(owner, method);
    if (substitutes == null) {
      return;
    }
    boolean isExecutor = EXECUTORS.matcher(owner).matches();
    for (AbstractInsnNode instruction : method.instructions.toArray()) {
      if (instruction instanceof MethodInsnNode call) {
        if (isExecutor && CALLBACKS.matcher(call.owner).matches()) {
          method.instructions.insert(call, resumeJdk().instructions);
        }
        substitutes.replace(method, call, call.owner);
      } else if (TIMER.matcher(owner).matches()) {
        Substitutes.replaceMonitor(method, instruction);
      }
    }
    if (isExecutor && method.instructions.size() > 0) {
      method.tryCatchBlocks.stream()
          .map(block -> Code.firstReal(block.handler))
          .distinct()
          .toList()
          .forEach(start -> method.instructions.insertBefore(start, resumeJdk().instructions));
      if (method.name.equals("run")) {
        method.instructions.insert(resumeJdk().instructions);
      }
    }
  }

  private static Substitutes substitutesIn(String owner, MethodNode method) {
    if (owner.equals(THREAD)) {
      // The rest of this class is about the real thread.
      return method.name.matches("<init>|interrupted") ? Substitutes.CURRENT_THREAD : null;
    }
    if (owner.matches("java/lang/VirtualThread|java/util/concurrent/ForkJoinPool")) {
      return null;
    }
    if (CALENDARS.matcher(owner).matches()) {
      return Substitutes.POLLED_CLOCKS;
    }
    Substitutes common = Substitutes.CURRENT_THREAD.and(Substitutes.CLOCKS);
    return TIMER.matcher(owner).matches() ? common.and(Substitutes.MONITORS) : common;
  }

  private static Code resumeJdk() {
    return new Code().hook("CallHooks.resumeJdk", "()V");
  }
}
