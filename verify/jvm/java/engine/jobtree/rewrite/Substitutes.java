package jobtree.rewrite;

import static java.util.Map.entry;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;
import static org.objectweb.asm.Opcodes.MONITORENTER;
import static org.objectweb.asm.Opcodes.MONITOREXIT;

import java.util.HashMap;
import java.util.Map;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Calls that a hook takes the place of, by `class.method` and then the hook. */
record Substitutes(Map<String, String> hooks) {
  static final Substitutes CURRENT_THREAD =
      new Substitutes(Map.of("java/lang/Thread.currentThread", "ThreadHooks.currentThread"));

  static final Substitutes CLOCKS =
      new Substitutes(
          Map.of(
              "java/lang/System.nanoTime", "TimeHooks.nanos",
              "java/lang/System.currentTimeMillis", "TimeHooks.millis"));

  static final Substitutes POLLED_CLOCKS =
      new Substitutes(
          Map.of(
              "java/lang/System.nanoTime", "TimeHooks.pollNanos",
              "java/lang/System.currentTimeMillis", "TimeHooks.pollMillis"));

  /** Whoever has these must have {@link #replaceMonitor} too. */
  static final Substitutes MONITORS =
      new Substitutes(
          Map.of(
              "java/lang/Object.wait", "MonitorHooks.await",
              "java/lang/Object.notify", "MonitorHooks.notifyOne",
              "java/lang/Object.notifyAll", "MonitorHooks.notifyEach",
              "java/lang/Thread.holdsLock", "MonitorHooks.holdsLock"));

  private static final Substitutes LIBRARY =
      CURRENT_THREAD
          .and(CLOCKS)
          .and(MONITORS)
          .and(
              new Substitutes(
                  Map.ofEntries(
                      entry("java/lang/System.exit", "ThreadHooks.exit"),
                      entry("java/lang/Runtime.exit", "ThreadHooks.exit"),
                      entry("java/lang/Runtime.halt", "ThreadHooks.exit"),
                      entry("java/lang/Math.random", "RandomHooks.random"),
                      entry("java/util/UUID.randomUUID", "RandomHooks.randomUuid"),
                      entry(
                          "java/util/Collections.shuffle(Ljava/util/List;)V",
                          "RandomHooks.shuffle"))));

  private static final Substitutes STANDARD_LIBRARY = LIBRARY.and(POLLED_CLOCKS);

  private static final Substitutes PROGRAM =
      STANDARD_LIBRARY.and(
          new Substitutes(
              Map.of("java/lang/Thread.currentThread", "ThreadHooks.currentNamedThread")));

  static Substitutes of(Role role) {
    return switch (role) {
      case PROGRAM -> PROGRAM;
      case STANDARD_LIBRARY -> STANDARD_LIBRARY;
      case LIBRARY -> LIBRARY;
    };
  }

  Substitutes and(Substitutes more) {
    Map<String, String> all = new HashMap<>(hooks);
    all.putAll(more.hooks);
    return new Substitutes(all);
  }

  /** Replaces a call of the method that `declarer` declares, and tells whether it did. */
  boolean replace(MethodNode method, MethodInsnNode call, String declarer) {
    String name = declarer + "." + call.name;
    String hook = hooks.getOrDefault(name, hooks.get(name + call.desc));
    if (hook == null) {
      return false;
    }
    boolean isStatic = call.getOpcode() == INVOKESTATIC;
    String descriptor = isStatic ? call.desc : "(Ljava/lang/Object;" + call.desc.substring(1);
    Code code = call.name.equals("currentThread") ? new Code() : new Code().markActed();
    method.instructions.insertBefore(call, code.hook(hook, descriptor).instructions);
    method.instructions.remove(call);
    return true;
  }

  /** Replaces the instruction if it takes or gives back a monitor. */
  static void replaceMonitor(MethodNode method, AbstractInsnNode instruction) {
    int opcode = instruction.getOpcode();
    if (opcode == MONITORENTER || opcode == MONITOREXIT) {
      method.instructions.insertBefore(instruction, monitor(opcode == MONITORENTER).instructions);
      method.instructions.remove(instruction);
    }
  }

  /** Takes or gives back the monitor of the object on the stack. */
  static Code monitor(boolean enters) {
    String hook = enters ? "MonitorHooks.enter" : "MonitorHooks.exit";
    return new Code().hook(hook, "(Ljava/lang/Object;)V");
  }
}
