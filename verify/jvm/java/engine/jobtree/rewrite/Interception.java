package jobtree.rewrite;

import static org.objectweb.asm.Opcodes.ACONST_NULL;
import static org.objectweb.asm.Opcodes.CHECKCAST;
import static org.objectweb.asm.Opcodes.DOUBLE;
import static org.objectweb.asm.Opcodes.FLOAT;
import static org.objectweb.asm.Opcodes.F_NEW;
import static org.objectweb.asm.Opcodes.IFEQ;
import static org.objectweb.asm.Opcodes.INTEGER;
import static org.objectweb.asm.Opcodes.IRETURN;
import static org.objectweb.asm.Opcodes.LONG;
import static org.objectweb.asm.Opcodes.NOP;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TypeInsnNode;

/**
 * A hook inside methods of the JDK or the library.
 *
 * <p>The hook gets the receiver, if any, and the first arguments, with each object as an {@code
 * Object}. Hooks and guards are named as `internal/Class.method`.
 *
 * @param methods matches a method's name and descriptor together
 * @param arguments the most arguments to pass
 * @param guard null if the hook only watches. Else, if this accepts the receiver or null, the hook
 *     takes the method's place
 */
record Interception(String owner, Pattern methods, int arguments, String hook, String guard) {
  private static final int ALL = Integer.MAX_VALUE;

  /** The hook runs as the method begins, or as a constructor returns. */
  static Interception watch(String owner, String methods, String hook) {
    return new Interception(owner, Pattern.compile(methods), ALL, hook, null);
  }

  static Interception replace(String owner, String methods, String hook, String guard) {
    return new Interception(owner, Pattern.compile(methods), ALL, hook, guard);
  }

  Interception passing(int firstArguments) {
    return new Interception(owner, methods, firstArguments, hook, guard);
  }

  /**
   * Changes the class, if it is the owner.
   *
   * @throws IllegalStateException if it is, and has no such method
   */
  void applyTo(ClassNode type) {
    if (!type.name.equals(owner)) {
      return;
    }
    List<MethodNode> found =
        type.methods.stream().filter(it -> methods.matcher(it.name + it.desc).matches()).toList();
    if (found.isEmpty()) {
      throw new IllegalStateException(owner.replace('/', '.') + " has no method like " + methods);
    }
    found.forEach(this::applyTo);
  }

  private void applyTo(MethodNode method) {
    if (guard != null) {
      method.instructions.insert(replacement(method).instructions);
    } else if (method.name.equals("<init>")) {
      Code.beforeEachReturn(method, () -> callHook(method, Type.VOID_TYPE));
    } else {
      method.instructions.insert(callHook(method, Type.VOID_TYPE).instructions);
    }
  }

  private Code replacement(MethodNode method) {
    Type result = Type.getReturnType(method.desc);
    LabelNode original = new LabelNode();
    Code code =
        Code.isStatic(method) ? new Code().op(ACONST_NULL) : new Code().load(Code.OBJECT, 0);
    code.callStatic(guard, "(Ljava/lang/Object;)Z").add(new JumpInsnNode(IFEQ, original));
    code.add(callHook(method, erased(result)));
    if (erased(result) == Code.OBJECT) {
      code.add(new TypeInsnNode(CHECKCAST, result.getInternalName()));
    }
    Object[] variables = parameters(method).stream().map(Interception::inFrame).toArray();
    FrameNode frame = new FrameNode(F_NEW, variables.length, variables, 0, new Object[0]);
    // The original may begin with a frame, and no two can share a place.
    return code.op(result.getOpcode(IRETURN)).add(original).add(frame).op(NOP);
  }

  private Code callHook(MethodNode method, Type result) {
    long count = (long) arguments + (Code.isStatic(method) ? 0 : 1);
    Type[] passed =
        parameters(method).stream().limit(count).map(Interception::erased).toArray(Type[]::new);
    Code code = new Code();
    int variable = 0;
    for (Type type : passed) {
      code.load(type, variable);
      variable += type.getSize();
    }
    return code.callStatic(hook, Type.getMethodDescriptor(result, passed));
  }

  private List<Type> parameters(MethodNode method) {
    List<Type> types = new ArrayList<>(List.of(Type.getArgumentTypes(method.desc)));
    if (!Code.isStatic(method)) {
      types.addFirst(Type.getObjectType(owner));
    }
    return types;
  }

  private static Type erased(Type type) {
    return type.getSort() >= Type.ARRAY ? Code.OBJECT : type;
  }

  private static Object inFrame(Type type) {
    return switch (type.getSort()) {
      case Type.OBJECT, Type.ARRAY -> type.getInternalName();
      case Type.LONG -> LONG;
      case Type.FLOAT -> FLOAT;
      case Type.DOUBLE -> DOUBLE;
      default -> INTEGER;
    };
  }
}
