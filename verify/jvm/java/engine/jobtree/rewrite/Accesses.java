package jobtree.rewrite;

import static org.objectweb.asm.Opcodes.AASTORE;
import static org.objectweb.asm.Opcodes.ACC_FINAL;
import static org.objectweb.asm.Opcodes.ACC_VOLATILE;
import static org.objectweb.asm.Opcodes.DASTORE;
import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.DUP2;
import static org.objectweb.asm.Opcodes.FASTORE;
import static org.objectweb.asm.Opcodes.GETFIELD;
import static org.objectweb.asm.Opcodes.GETSTATIC;
import static org.objectweb.asm.Opcodes.IALOAD;
import static org.objectweb.asm.Opcodes.IASTORE;
import static org.objectweb.asm.Opcodes.LASTORE;
import static org.objectweb.asm.Opcodes.NEW;
import static org.objectweb.asm.Opcodes.PUTFIELD;
import static org.objectweb.asm.Opcodes.PUTSTATIC;
import static org.objectweb.asm.Opcodes.SALOAD;
import static org.objectweb.asm.Opcodes.SASTORE;

import jobtree.hooks.MemoryHooks;
import jobtree.threads.Mode;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TypeInsnNode;

/** Makes a step of each use of a field or an array element that threads might share. */
record Accesses(Hierarchy hierarchy, Role role, String owner, MethodNode method) {
  /** The fields of its subclasses are the local variables of one coroutine. */
  private static final String CONTINUATION = "kotlin/coroutines/jvm/internal/BaseContinuationImpl";

  /** The classes that hold a `var` which a lambda has captured. */
  private static final String CAPTURED_VARIABLE = "kotlin/jvm/internal/Ref$";

  private static final String ACCESS = "(Ljava/lang/Object;II)V";

  /** `isConstructed` is false in a constructor until it has called that of its superclass. */
  void rewrite(AbstractInsnNode instruction, boolean isConstructed) {
    int opcode = instruction.getOpcode();
    if (instruction instanceof FieldInsnNode use) {
      // No hook may be given such an object. And a library shares none before its constructor ends.
      boolean isPrivate = method.name.equals("<init>") && (!isConstructed || role != Role.PROGRAM);
      if (!(opcode == PUTFIELD && use.owner.equals(owner) && isPrivate)) {
        Statics.bypassInterface(hierarchy, use);
        method.instructions.insertBefore(use, beforeField(use).instructions);
      }
    } else if (opcode == NEW) {
      hierarchy
          .outline(((TypeInsnNode) instruction).desc)
          .flatMap(hierarchy::nearestReinitialised)
          .ifPresent(
              type -> method.instructions.insert(instruction, Statics.ensure(type).instructions));
    } else if (opcode >= IALOAD && opcode <= SALOAD && role != Role.LIBRARY) {
      Code code = new Code().op(DUP2).push(Mode.READ).hook("MemoryHooks.accessElement", ACCESS);
      method.instructions.insertBefore(instruction, code.instructions);
    } else if (opcode >= IASTORE && opcode <= SASTORE) {
      method.instructions.insertBefore(instruction, beforeElementStore(opcode).instructions);
    }
  }

  private Code beforeField(FieldInsnNode use) {
    int opcode = use.getOpcode();
    boolean isWrite = opcode == PUTFIELD || opcode == PUTSTATIC;
    Hierarchy.Declared declared = hierarchy.resolve(use).orElse(null);
    Code code = new Code();
    boolean isStatic = opcode == GETSTATIC || opcode == PUTSTATIC;
    if (declared != null && isStatic && declared.owner().isReinitialised()) {
      code.add(Statics.ensure(declared.owner().node().name));
    }
    if (declared == null || !isShared(declared)) {
      return isWrite ? code.markActed() : code;
    }
    Code hook =
        new Code()
            .push(MemoryHooks.slotOf(use.name))
            .push(isWrite ? Mode.WRITE : Mode.READ)
            .hook("MemoryHooks.access", ACCESS);
    if (isStatic) {
      return code.push(declared.owner().node().name).add(hook);
    }
    Code onObject = new Code().op(DUP).add(hook);
    return opcode == GETFIELD
        ? onObject
        : new Code.Operands(method.maxLocals, Type.getType(use.desc)).around(onObject);
  }

  private boolean isShared(Hierarchy.Declared declared) {
    int access = declared.field().access;
    Hierarchy.Outline declarer = declared.owner();
    boolean isProgramsOwn =
        declarer.role() == Role.PROGRAM && !hierarchy.isSubclass(declarer, CONTINUATION)
            || declarer.node().name.startsWith(CAPTURED_VARIABLE);
    return (access & ACC_VOLATILE) != 0
        || role == Role.PROGRAM && isProgramsOwn && (access & ACC_FINAL) == 0;
  }

  private Code beforeElementStore(int opcode) {
    if (role == Role.LIBRARY) {
      return new Code().markActed();
    }
    Type value =
        switch (opcode) {
          case LASTORE -> Type.LONG_TYPE;
          case FASTORE -> Type.FLOAT_TYPE;
          case DASTORE -> Type.DOUBLE_TYPE;
          case AASTORE -> Code.OBJECT;
          default -> Type.INT_TYPE;
        };
    Code hook = new Code().op(DUP2).push(Mode.WRITE).hook("MemoryHooks.accessElement", ACCESS);
    return new Code.Operands(method.maxLocals, value).around(hook);
  }
}
