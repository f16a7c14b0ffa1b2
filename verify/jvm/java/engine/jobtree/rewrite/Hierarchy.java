package jobtree.rewrite;

import static org.objectweb.asm.Opcodes.ACC_INTERFACE;
import static org.objectweb.asm.Opcodes.ACC_STATIC;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.MethodInsnNode;

/** What the class files declare, read without loading them. It does not look into the JDK. */
final class Hierarchy {
  /** A class file as it is on disk. */
  record ClassFile(byte[] bytes, Role role) {}

  /** A class with no code in its methods. */
  record Outline(ClassNode node, Role role) {
    /** Whether each execution initialises it anew. An interface's fields must stay final. */
    boolean isReinitialised() {
      return role == Role.PROGRAM
          && (node.access & ACC_INTERFACE) == 0
          && (node.methods.stream().anyMatch(method -> method.name.equals("<clinit>"))
              || node.fields.stream().anyMatch(Hierarchy::isStaticVariable));
    }
  }

  /** A field, and the class that declares it. */
  record Declared(Outline owner, FieldNode field) {}

  private final Function<String, Optional<ClassFile>> files;
  private final Map<String, Optional<Outline>> outlines = new HashMap<>();

  Hierarchy(Function<String, Optional<ClassFile>> files) {
    this.files = files;
  }

  /** Whether a field is static, and has no constant value in the class file. */
  static boolean isStaticVariable(FieldNode field) {
    return (field.access & ACC_STATIC) != 0 && field.value == null;
  }

  Optional<Outline> outline(String name) {
    return outlines.computeIfAbsent(name, key -> files.apply(key).map(Hierarchy::outlineOf));
  }

  private static Outline outlineOf(ClassFile file) {
    ClassNode node = new ClassNode();
    new ClassReader(file.bytes()).accept(node, ClassReader.SKIP_CODE | ClassReader.SKIP_DEBUG);
    return new Outline(node, file.role());
  }

  Optional<Declared> resolve(FieldInsnNode use) {
    for (Optional<Outline> at = outline(use.owner); at.isPresent(); at = parent(at.get())) {
      for (FieldNode field : at.get().node().fields) {
        if (field.name.equals(use.name)) {
          return Optional.of(new Declared(at.get(), field));
        }
      }
    }
    return Optional.empty();
  }

  /** The class that declares the method or, if only the JDK does, the nearest class of the JDK. */
  String declarer(MethodInsnNode call) {
    String name = call.owner;
    for (Optional<Outline> at = outline(name); at.isPresent(); at = outline(name)) {
      ClassNode node = at.get().node();
      if (node.methods.stream()
          .anyMatch(it -> it.name.equals(call.name) && it.desc.equals(call.desc))) {
        return name;
      }
      name = node.superName;
    }
    // An interface that is not the JDK's declares it, unless it is inherited from one that is.
    return name.equals("java/lang/Object") && !isMethodOfObject(call.name) ? call.owner : name;
  }

  private static boolean isMethodOfObject(String name) {
    return name.matches("wait|notify|notifyAll|toString|hashCode|equals|getClass|<init>");
  }

  boolean isSubclass(Outline outline, String ancestor) {
    return outline.node().name.equals(ancestor)
        || parent(outline).filter(parent -> isSubclass(parent, ancestor)).isPresent();
  }

  /** The name of the class, or of its nearest ancestor, that each execution initialises. */
  Optional<String> nearestReinitialised(Outline outline) {
    return outline.isReinitialised()
        ? Optional.of(outline.node().name)
        : parent(outline).flatMap(this::nearestReinitialised);
  }

  private Optional<Outline> parent(Outline outline) {
    return outline(outline.node().superName);
  }
}
