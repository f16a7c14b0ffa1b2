package jobtree.rewrite;

import static org.objectweb.asm.Opcodes.ACC_INTERFACE;
import static org.objectweb.asm.Opcodes.ACC_PRIVATE;
import static org.objectweb.asm.Opcodes.ACC_PUBLIC;
import static org.objectweb.asm.Opcodes.ACC_SYNCHRONIZED;
import static org.objectweb.asm.Opcodes.ACC_SYNTHETIC;
import static org.objectweb.asm.Opcodes.ACC_TRANSIENT;
import static org.objectweb.asm.Opcodes.ATHROW;
import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.DUP_X1;
import static org.objectweb.asm.Opcodes.GETFIELD;
import static org.objectweb.asm.Opcodes.IRETURN;
import static org.objectweb.asm.Opcodes.NEW;
import static org.objectweb.asm.Opcodes.PUTFIELD;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Rewrites one class of a program or a library.
 *
 * @param sourceLine gives the user's line for one of the program's classes, or 0 for inlined code
 */
record Rewriter(Hierarchy hierarchy, IntUnaryOperator sourceLine) {
  private static final String ON_EXCEPTION = "(Ljava/lang/Throwable;)V";

  static ClassNode read(byte[] bytes) {
    ClassNode type = new ClassNode();
    new ClassReader(bytes).accept(type, ClassReader.EXPAND_FRAMES);
    type.methods.forEach(Rewriter::labelAllocations);
    return type;
  }

  static byte[] write(ClassNode type) {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    type.accept(writer);
    return writer.toByteArray();
  }

  byte[] rewrite(Hierarchy.ClassFile file) {
    ClassNode type = read(file.bytes());
    for (MethodNode method : type.methods) {
      if (method.instructions.size() > 0) {
        rewrite(type, method, file.role());
      }
    }
    Coroutines.intercept(type);
    if (hierarchy.outline(type.name).orElseThrow().isReinitialised()) {
      Statics.reinitialise(hierarchy, type);
    } else {
      Statics.save(type);
    }
    if (file.role() == Role.PROGRAM || type.name.equals(Coroutines.JOB)) {
      addHashCode(type);
    }
    return write(type);
  }

  private void rewrite(ClassNode type, MethodNode method, Role role) {
    Coroutines.useTimerClock(type, method);
    AbstractInsnNode[] original = method.instructions.toArray();
    Loops.mark(method, role);
    Accesses accesses = new Accesses(hierarchy, role, type.name, method);
    Calls calls = new Calls(hierarchy, role, method);
    // In a constructor this begins at 1, for its own object.
    int unconstructed = method.name.equals("<init>") ? 1 : 0;
    boolean isConstructed = false;
    for (AbstractInsnNode instruction : original) {
      isConstructed |= unconstructed == 0;
      unconstructed += instruction.getOpcode() == NEW ? 1 : 0;
      if (instruction instanceof MethodInsnNode call) {
        unconstructed -= call.name.equals("<init>") ? 1 : 0;
        calls.rewrite(call);
      } else {
        accesses.rewrite(instruction, isConstructed);
        Substitutes.replaceMonitor(method, instruction);
      }
    }
    if (role == Role.PROGRAM) {
      useSourceLines(new SourceMap(type), method);
      watchExceptions(method);
    }
    if ((method.access & ACC_SYNCHRONIZED) != 0) {
      method.access &= ~ACC_SYNCHRONIZED;
      Supplier<Code> lock =
          () ->
              Code.isStatic(method)
                  ? new Code().push(Type.getObjectType(type.name))
                  : new Code().load(Code.OBJECT, 0);
      Code enter = lock.get().add(Substitutes.monitor(true));
      Code.surround(type.name, method, enter, () -> lock.get().add(Substitutes.monitor(false)));
    }
  }

  /** Inlined code of a library gets the line of the call. */
  private void useSourceLines(SourceMap map, MethodNode method) {
    int latest = 0;
    for (AbstractInsnNode instruction : method.instructions) {
      if (instruction instanceof LineNumberNode number) {
        int line = sourceLine.applyAsInt(map.lineOf(number.line));
        latest = line > 0 ? line : latest;
        number.line = latest;
      }
    }
  }

  private static void watchExceptions(MethodNode method) {
    for (AbstractInsnNode instruction : method.instructions.toArray()) {
      if (instruction.getOpcode() == ATHROW) {
        Code hook = new Code().op(DUP).hook("ExceptionHooks.thrown", ON_EXCEPTION);
        method.instructions.insertBefore(instruction, hook.instructions);
      }
    }
    // A handler with no type is a `finally`.
    method.tryCatchBlocks.stream()
        .filter(block -> block.type != null)
        .map(block -> Code.firstReal(block.handler))
        .distinct()
        .toList()
        .forEach(
            start -> {
              Code hook = new Code().op(DUP).hook("ExceptionHooks.caught", ON_EXCEPTION);
              method.instructions.insertBefore(start, hook.instructions);
            });
  }

  /** The order of a hash table must be the same in each execution. */
  private static void addHashCode(ClassNode type) {
    for (MethodNode method : type.methods) {
      if (type.superName.equals("java/lang/Enum") && method.name.equals("<init>")) {
        Code.beforeEachReturn(
            method,
            () -> new Code().load(Code.OBJECT, 0).hook("Enums.made", "(Ljava/lang/Enum;)V"));
      }
    }
    boolean inheritsIdentity =
        type.superName.equals("java/lang/Object") && (type.access & ACC_INTERFACE) == 0;
    if (!inheritsIdentity || type.methods.stream().anyMatch(it -> it.name.equals("hashCode"))) {
      return;
    }
    type.fields.add(
        new FieldNode(ACC_PRIVATE | ACC_TRANSIENT | ACC_SYNTHETIC, "$hash", "I", null, null));
    MethodNode method = new MethodNode(ACC_PUBLIC, "hashCode", "()I", null, null);
    Code code = new Code().load(Code.OBJECT, 0).op(DUP);
    code.add(new FieldInsnNode(GETFIELD, type.name, "$hash", "I")).hook("MemoryHooks.hash", "(I)I");
    code.op(DUP_X1).add(new FieldInsnNode(PUTFIELD, type.name, "$hash", "I")).op(IRETURN);
    method.instructions = code.instructions;
    type.methods.add(method);
  }

  /**
   * A frame names an object that is not constructed yet by the label of its `new`. That label may
   * also be a jump's target, where a hook will come between. So each such `new` gets its own.
   */
  private static void labelAllocations(MethodNode method) {
    Map<LabelNode, LabelNode> own = new HashMap<>();
    for (AbstractInsnNode instruction : method.instructions.toArray()) {
      if (instruction instanceof FrameNode frame) {
        for (List<Object> types : List.of(frame.local, frame.stack)) {
          types.replaceAll(
              type ->
                  type instanceof LabelNode shared
                      ? own.computeIfAbsent(shared, label -> labelAfter(method, label))
                      : type);
        }
      }
    }
  }

  private static LabelNode labelAfter(MethodNode method, LabelNode shared) {
    LabelNode label = new LabelNode();
    method.instructions.insertBefore(Code.firstReal(shared), label);
    return label;
  }
}
