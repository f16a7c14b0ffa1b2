package jobtree.rewrite;

import static org.objectweb.asm.Opcodes.ACC_FINAL;
import static org.objectweb.asm.Opcodes.ACC_PRIVATE;
import static org.objectweb.asm.Opcodes.ACC_STATIC;
import static org.objectweb.asm.Opcodes.ACC_SYNTHETIC;
import static org.objectweb.asm.Opcodes.ACONST_NULL;
import static org.objectweb.asm.Opcodes.GETSTATIC;
import static org.objectweb.asm.Opcodes.PUTSTATIC;
import static org.objectweb.asm.Opcodes.RETURN;

import java.util.Optional;
import jobtree.hooks.Initialisers;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Lets each execution start from fresh static fields. */
final class Statics {
  private static final String ON_CLASS = "(Ljava/lang/Class;)V";

  private Statics() {}

  /** Initialises a class of the program, unless this execution has. */
  static Code ensure(String type) {
    return new Code().push(Type.getObjectType(type)).hook("Initialisers.ensure", ON_CLASS);
  }

  /** For a class of the program: hands its static initialiser to {@link Initialisers}. */
  static void reinitialise(Hierarchy hierarchy, ClassNode type) {
    MethodNode initialiser = initialiser(type).orElseGet(() -> addInitialiser(type));
    for (MethodNode method : type.methods) {
      boolean isTrigger = Code.isStatic(method) || method.name.equals("<init>");
      if (isTrigger && method != initialiser && method.instructions.size() > 0) {
        method.instructions.insert(ensure(type.name).instructions);
      }
    }
    Code reset = new Code();
    hierarchy
        .outline(type.superName)
        .flatMap(hierarchy::nearestReinitialised)
        .ifPresent(ancestor -> reset.add(ensure(ancestor)));
    for (FieldNode field : type.fields) {
      if (Hierarchy.isStaticVariable(field)) {
        field.access &= ~ACC_FINAL;
        reset.add(zero(Type.getType(field.desc)));
        reset.add(new FieldInsnNode(PUTSTATIC, type.name, field.name, field.desc));
      }
    }
    initialiser.instructions.insert(reset.instructions);
    initialiser.name = Initialisers.METHOD;
    initialiser.access = ACC_PRIVATE | ACC_STATIC | ACC_SYNTHETIC;
  }

  /** An interface's field would keep one companion object for ever. The companion has its own. */
  static void bypassInterface(Hierarchy hierarchy, FieldInsnNode use) {
    String companion = use.owner + "$" + use.name;
    FieldInsnNode own = new FieldInsnNode(GETSTATIC, companion, "$$INSTANCE", use.desc);
    boolean isCompanion = use.getOpcode() == GETSTATIC && use.desc.equals("L" + companion + ";");
    if (isCompanion
        && hierarchy.resolve(own).filter(it -> it.owner().isReinitialised()).isPresent()) {
      use.owner = own.owner;
      use.name = own.name;
    }
  }

  /** For any other class: has {@link jobtree.hooks.Snapshot} save what its initialiser made. */
  static void save(ClassNode type) {
    if (type.fields.stream().anyMatch(Hierarchy::isStaticVariable)) {
      Code.surround(
          type.name,
          initialiser(type).orElseGet(() -> addInitialiser(type)),
          new Code().hook("Snapshot.beginInitialiser", "()V"),
          () ->
              new Code()
                  .push(Type.getObjectType(type.name))
                  .hook("Snapshot.endInitialiser", ON_CLASS));
    }
  }

  private static Optional<MethodNode> initialiser(ClassNode type) {
    return type.methods.stream().filter(method -> method.name.equals("<clinit>")).findAny();
  }

  private static MethodNode addInitialiser(ClassNode type) {
    MethodNode initialiser = new MethodNode(ACC_STATIC, "<clinit>", "()V", null, null);
    initialiser.instructions.add(new InsnNode(RETURN));
    type.methods.add(initialiser);
    return initialiser;
  }

  private static Code zero(Type type) {
    return switch (type.getSort()) {
      case Type.OBJECT, Type.ARRAY -> new Code().op(ACONST_NULL);
      case Type.LONG -> new Code().push(0L);
      case Type.FLOAT -> new Code().push(0f);
      case Type.DOUBLE -> new Code().push(0d);
      default -> new Code().push(0);
    };
  }
}
