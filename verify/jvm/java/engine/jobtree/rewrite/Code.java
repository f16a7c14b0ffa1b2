package jobtree.rewrite;

import static org.objectweb.asm.Opcodes.ACC_STATIC;
import static org.objectweb.asm.Opcodes.ATHROW;
import static org.objectweb.asm.Opcodes.F_NEW;
import static org.objectweb.asm.Opcodes.GETSTATIC;
import static org.objectweb.asm.Opcodes.ICONST_0;
import static org.objectweb.asm.Opcodes.ICONST_1;
import static org.objectweb.asm.Opcodes.ILOAD;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;
import static org.objectweb.asm.Opcodes.IRETURN;
import static org.objectweb.asm.Opcodes.ISTORE;
import static org.objectweb.asm.Opcodes.PUTSTATIC;
import static org.objectweb.asm.Opcodes.RETURN;

import java.util.function.Supplier;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.VarInsnNode;

/** A short run of instructions to insert. It has no branch, so it needs no stack map frame. */
final class Code {
  static final String HOOKS = "jobtree/hooks/";
  static final Type OBJECT = Type.getObjectType("java/lang/Object");
  private static final String REGISTERS = "jobtree/threads/Registers";

  final InsnList instructions = new InsnList();

  Code add(AbstractInsnNode instruction) {
    instructions.add(instruction);
    return this;
  }

  Code add(Code more) {
    instructions.add(more.instructions);
    return this;
  }

  Code op(int opcode) {
    return add(new InsnNode(opcode));
  }

  Code push(Object constant) {
    return add(new LdcInsnNode(constant));
  }

  Code load(Type type, int variable) {
    return add(new VarInsnNode(type.getOpcode(ILOAD), variable));
  }

  /** Calls a static method of {@link jobtree.hooks}, named as `Class.method`. */
  Code hook(String name, String descriptor) {
    return callStatic(HOOKS + name, descriptor);
  }

  /** The same for any class, named by its internal name. */
  Code callStatic(String name, String descriptor) {
    int dot = name.indexOf('.');
    return add(
        new MethodInsnNode(
            INVOKESTATIC, name.substring(0, dot), name.substring(dot + 1), descriptor, false));
  }

  /** Notes that the loop around this code is no busy wait. */
  Code markActed() {
    return op(ICONST_1).add(new FieldInsnNode(PUTSTATIC, REGISTERS, "hasActed", "Z"));
  }

  /** Notes that no loop is being watched. A library's code leaves a loop of the program's alone. */
  Code leaveLoop(Role role) {
    op(ICONST_0);
    if (role != Role.PROGRAM) {
      add(new FieldInsnNode(GETSTATIC, REGISTERS, "loop", "I"))
          .callStatic("java/lang/Math.max", "(II)I");
    }
    return add(new FieldInsnNode(PUTSTATIC, REGISTERS, "loop", "I"));
  }

  /** The values on top of the stack, held in spare variables while a hook looks at them. */
  static final class Operands {
    private final Type[] types;
    private final int[] variables;

    /** The types are in the order in which the values were pushed. */
    Operands(int firstSpareVariable, Type... types) {
      this.types = types;
      variables = new int[types.length];
      for (int index = 0, next = firstSpareVariable; index < types.length; index++) {
        variables[index] = next;
        next += types[index].getSize();
      }
    }

    int count() {
      return types.length;
    }

    Type type(int index) {
      return types[index];
    }

    /** Pushes one of them. */
    Code get(int index) {
      return new Code().load(types[index], variables[index]);
    }

    /** Takes them off the stack, runs the code, and puts them back. */
    Code around(Code middle) {
      Code code = new Code();
      for (int index = types.length - 1; index >= 0; index--) {
        code.add(new VarInsnNode(types[index].getOpcode(ISTORE), variables[index]));
      }
      code.add(middle);
      for (int index = 0; index < types.length; index++) {
        code.add(get(index));
      }
      return code;
    }
  }

  static boolean isReturn(AbstractInsnNode instruction) {
    return instruction.getOpcode() >= IRETURN && instruction.getOpcode() <= RETURN;
  }

  static boolean isStatic(MethodNode method) {
    return (method.access & ACC_STATIC) != 0;
  }

  /** The first instruction from here on that is not a label, a line number or a frame. */
  static AbstractInsnNode firstReal(AbstractInsnNode from) {
    return from.getOpcode() >= 0 ? from : firstReal(from.getNext());
  }

  static void beforeEachReturn(MethodNode method, Supplier<Code> code) {
    for (AbstractInsnNode instruction : method.instructions.toArray()) {
      if (isReturn(instruction)) {
        method.instructions.insertBefore(instruction, code.get().instructions);
      }
    }
  }

  /** Runs `first` as the method begins, and `last` however it ends. `last` may use `this`. */
  static void surround(String owner, MethodNode method, Code first, Supplier<Code> last) {
    beforeEachReturn(method, last);
    LabelNode start = new LabelNode();
    LabelNode handler = new LabelNode();
    Object[] variables = isStatic(method) ? new Object[0] : new Object[] {owner};
    Object[] stack = {"java/lang/Throwable"};
    FrameNode frame = new FrameNode(F_NEW, variables.length, variables, 1, stack);
    method.instructions.insert(first.add(start).instructions);
    method.instructions.add(
        new Code().add(handler).add(frame).add(last.get()).op(ATHROW).instructions);
    method.tryCatchBlocks.add(new TryCatchBlockNode(start, handler, handler, null));
  }
}
