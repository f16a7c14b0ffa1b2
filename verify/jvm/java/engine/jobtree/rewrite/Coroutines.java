package jobtree.rewrite;

import static jobtree.rewrite.Interception.replace;
import static jobtree.rewrite.Interception.watch;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** All that the rewriter knows of kotlinx.coroutines in particular. */
final class Coroutines {
  private static final String PACKAGE = "kotlinx/coroutines/";
  static final String JOB = PACKAGE + "JobSupport";
  private static final String LOOP = PACKAGE + "EventLoopImplBase";
  private static final String TIMER = LOOP + "$DelayedTask";
  private static final String DISPATCHERS = "jobtree/guest/DispatcherHooks.";
  private static final String STORY = "jobtree/guest/StoryHooks.";
  private static final String SIMULATING = Code.HOOKS + "ThreadHooks.isSimulating";

  /** The pools and the timer thread are modelled. All else is the library's own code. */
  private static final List<Interception> MODELS =
      List.of(
          replace(
                  PACKAGE + "scheduling/CoroutineScheduler",
                  "dispatch\\(.*",
                  DISPATCHERS + "toPool",
                  DISPATCHERS + "isSharedPool")
              .passing(1),
          replace(
              PACKAGE + "scheduling/DefaultIoScheduler",
              "dispatch(Yield)?\\(.*",
              DISPATCHERS + "toPool",
              SIMULATING),
          replace(LOOP, "schedule\\(.*", DISPATCHERS + "setTimer", DISPATCHERS + "isTimerThread"),
          replace(
              PACKAGE + "DefaultExecutor", "enqueue\\(.*", DISPATCHERS + "leaveOver", SIMULATING),
          replace(
              LOOP + "$DelayedResumeTask",
              "run\\(.*",
              DISPATCHERS + "holdBack",
              DISPATCHERS + "isHeldBack"),
          watch(TIMER, "dispose\\(.*", DISPATCHERS + "disposesTimer"),
          watch(PACKAGE + "EventLoop", "incrementUseCount\\(.*", DISPATCHERS + "usesLoop"),
          watch(LOOP, "shutdown\\(.*", DISPATCHERS + "closesLoop"),
          replace(
              PACKAGE + "DebugStringsKt", "getHexAddress.*", DISPATCHERS + "address", SIMULATING));

  /** These change nothing, and do nothing unless a run is explained. */
  private static final List<Interception> WATCHES =
      List.of(
          watch(JOB, "<init>.*", STORY + "made").passing(0),
          watch(JOB, "initParentJob\\(.*", STORY + "attaches"),
          watch(JOB, "cancelImpl.*", STORY + "isAskedToCancel"),
          watch(JOB, "cancelParent\\(.*", STORY + "tellsParent"),
          watch(JOB, "notifyCancelling\\(.*", STORY + "isCancelling"),
          watch(JOB, "makeCompletingOnce.*", STORY + "bodyEnds"),
          watch(JOB, "completeStateFinalization\\(.*", STORY + "isFinal"),
          watch(JOB, "(join|await)Suspend\\(.*", STORY + "isAwaited"),
          watch(PACKAGE + "CancellableContinuationImpl", "getResult\\(.*", STORY + "suspends"),
          watch("kotlin/coroutines/SafeContinuation", "getOrThrow\\(.*", STORY + "suspends"),
          watch(
              PACKAGE + "CoroutineExceptionHandlerKt",
              "handleCoroutineException.*",
              STORY + "reports"));

  /** By class, the operations on the queues of dispatchers. Each counts as one step. */
  private static final Map<String, Pattern> ATOMIC =
      Map.of(
          LOOP,
          Pattern.compile(
              "enqueueImpl|dequeue|enqueueDelayedTasks|scheduleImpl|getNextTime|isEmpty|closeQueue"),
          TIMER,
          Pattern.compile("dispose"),
          PACKAGE + "internal/LockFreeTaskQueue",
          Pattern.compile("addLast|removeFirstOrNull|getSize"));

  private Coroutines() {}

  /** Comes before the general rewriting. */
  static void useTimerClock(ClassNode type, MethodNode method) {
    if (!type.name.equals(LOOP) && !type.name.equals(PACKAGE + "DefaultExecutor")) {
      return;
    }
    for (AbstractInsnNode instruction : method.instructions) {
      if (instruction instanceof MethodInsnNode call
          && call.owner.equals("java/lang/System")
          && call.name.equals("nanoTime")) {
        call.owner = DISPATCHERS.substring(0, DISPATCHERS.length() - 1);
        call.name = method.name.startsWith("schedule") ? "nanosForNewTimer" : "nanos";
      }
    }
  }

  /** Comes after it. */
  static void intercept(ClassNode type) {
    MODELS.forEach(model -> model.applyTo(type));
    WATCHES.forEach(watch -> watch.applyTo(type));
    Pattern atomic = ATOMIC.get(type.name);
    for (MethodNode method : type.methods) {
      if (atomic != null && atomic.matcher(method.name).matches()) {
        Code begin = new Code().hook("MemoryHooks.beginAtomic", "()V");
        Code.surround(
            type.name, method, begin, () -> new Code().hook("MemoryHooks.endAtomic", "()V"));
      }
    }
  }
}
