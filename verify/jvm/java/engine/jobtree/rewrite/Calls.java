package jobtree.rewrite;

import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;

import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import jobtree.hooks.CallHooks;
import jobtree.threads.Mode;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Makes a step of each call into the JDK that may use what threads share. */
record Calls(Hierarchy hierarchy, Role role, MethodNode method) {
  private static final String CONCURRENT = "java/util/concurrent/";
  private static final String ATOMIC = CONCURRENT + "atomic/";

  /** Their methods change nothing. */
  private static final Pattern VALUES =
      Pattern.compile(
          "java/lang/(Boolean|Byte|Short|Integer|Long|Float|Double|Number|Character|Math|String"
              + "|Object|Enum|Class)|java/util/concurrent/TimeUnit");

  /** The names of methods that only read their receiver. */
  private static final Pattern LOOKING =
      Pattern.compile(
          "size|length|is[A-Z].*|has[A-Z].*|contains.*|indexOf|lastIndexOf|peek.*|toString|hashCode"
              + "|equals|toArray|charAt|(?!set)[a-z]+Value|sum|availablePermits|iterator|listIterator"
              + "|keySet|values|entrySet|subList"
              + "|get(Plain|Opaque|Acquire|Count|First|Last|Key|OrDefault|Class)");

  /** These change an iterator, and only read its collection. */
  private static final Set<String> ITERATING = Set.of("next", "previous");

  private static final Pattern MAKING_VIEWS =
      Pattern.compile("iterator|listIterator|keySet|values|entrySet|subList");

  private static final Pattern WRAPPING = Pattern.compile("(unmodifiable|synchronized).*");

  private static final Pattern ON_THREAD_STATE =
      Pattern.compile("start|join|interrupt|interrupted|isInterrupted|isAlive|getState");

  private static final Pattern LOOKING_AT_THREAD =
      Pattern.compile("interrupted|isInterrupted|isAlive|getState|yield|onSpinWait");

  private static final int SUPPRESSED_SLOT = 1;

  void rewrite(MethodInsnNode call) {
    String owner = hierarchy.declarer(call);
    boolean isOutside = owner.startsWith("java/") || owner.equals("kotlin/collections/ArrayDeque");
    if (!isOutside || Substitutes.of(role).replace(method, call, owner)) {
      return;
    }
    Code before = new Code();
    Code after = new Code();
    if (call.name.equals("<init>")) {
      construct(call, owner, before);
    } else if (owner.startsWith(ATOMIC)) {
      useAtomic(call, owner, before, after);
    } else if (owner.equals("java/lang/Thread") || owner.equals(CONCURRENT + "locks/LockSupport")) {
      useThread(call, before);
    } else if (call.name.matches("(add|get)Suppressed")) {
      Code.Operands operands = operands(call);
      Code hook = operands.get(0).push(SUPPRESSED_SLOT);
      hook.push(call.name.startsWith("get") ? Mode.READ : Mode.WRITE);
      before.add(operands.around(hook.hook("MemoryHooks.access", "(Ljava/lang/Object;II)V")));
    } else {
      useObjects(call, owner, before, after);
    }
    method.instructions.insertBefore(call, before.instructions);
    method.instructions.insert(call, after.instructions);
  }

  private void construct(MethodInsnNode call, String owner, Code before) {
    if (owner.equals("java/util/Random") && call.desc.equals("()V")) {
      before.hook("RandomHooks.seed", "()J");
      call.desc = "(J)V";
    } else if (owner.matches("java/lang/Thread|java/util/Timer")) {
      // It may take the next number for its name.
      before.markActed().hook("CallHooks.callJdk", "()V");
    } else if (role != Role.LIBRARY && owner.startsWith("java/util/")) {
      Code.Operands operands =
          new Code.Operands(method.maxLocals, Type.getArgumentTypes(call.desc));
      before.add(announce(operands, 0, CallHooks.LOOKS));
    }
  }

  private void useAtomic(MethodInsnNode call, String owner, Code before, Code after) {
    Code.Operands operands = operands(call);
    if (call.name.equals("newUpdater")) {
      before.add(operands.around(new Code()));
      after.op(DUP).add(operands.get(operands.count() - 1));
      after.hook("MemoryHooks.madeUpdater", "(Ljava/lang/Object;Ljava/lang/String;)V");
      return;
    }
    boolean isExchange = call.name.matches("(weakC|c)ompareAndSet.*");
    boolean isRead = isExchange || call.name.equals("get") || LOOKING.matcher(call.name).matches();
    int mode = isRead ? Mode.READ : Mode.WRITE;
    Code hook = operands.get(0);
    if (owner.endsWith("FieldUpdater") && operands.count() > 1) {
      hook.add(operands.get(1)).push(mode);
      hook.hook("MemoryHooks.accessThrough", "(Ljava/lang/Object;Ljava/lang/Object;I)V");
    } else if (owner.endsWith("Array") && call.desc.startsWith("(I")) {
      hook.add(operands.get(1)).push(mode);
      hook.hook("MemoryHooks.accessElement", "(Ljava/lang/Object;II)V");
    } else {
      hook.push(0).push(mode).hook("MemoryHooks.access", "(Ljava/lang/Object;II)V");
    }
    before.add(operands.around(hook));
    if (isExchange) {
      after.op(DUP).hook("MemoryHooks.exchanged", "(Z)V");
    } else if (call.desc.contains("Ljava/util/function/")) {
      after.add(operands.get(0)).hook("MemoryHooks.updated", "(Ljava/lang/Object;)V");
    }
  }

  private static void useThread(MethodInsnNode call, Code before) {
    if (!LOOKING_AT_THREAD.matcher(call.name).matches()) {
      before.markActed();
    }
    if (ON_THREAD_STATE.matcher(call.name).matches() || call.name.equals("unpark")) {
      before.hook("CallHooks.beginStep", "()V");
    }
  }

  private void useObjects(MethodInsnNode call, String owner, Code before, Code after) {
    boolean isStatic = call.getOpcode() == INVOKESTATIC;
    boolean isValue = VALUES.matcher(owner).matches();
    boolean looks = isValue || LOOKING.matcher(call.name).matches();
    boolean gets = call.name.equals("get");
    if (!looks && !(gets && owner.startsWith("java/util/"))) {
      before.markActed();
    }
    if (owner.matches("java/io/Print(Stream|Writer)") || call.name.equals("printStackTrace")) {
      after.hook("CallHooks.printed", "()V");
    }
    boolean isConcurrent = owner.startsWith(CONCURRENT) && !isValue;
    if (isStatic && isConcurrent && !owner.endsWith("/ThreadLocalRandom")) {
      before.hook("CallHooks.callJdk", "()V");
      return;
    }
    boolean isText = owner.matches("java/lang/(StringBuilder|Appendable|CharSequence)");
    if (role == Role.LIBRARY ? !isConcurrent : role != Role.PROGRAM && isText) {
      return;
    }
    int effect = looks || ITERATING.contains(call.name) ? CallHooks.LOOKS : CallHooks.CHANGES;
    Code.Operands operands = operands(call);
    // A static method, such as `Collections.sort`, may change any of its arguments.
    before.add(announce(operands, isStatic ? operands.count() : 1, gets ? CallHooks.GETS : effect));
    boolean givesElement = owner.endsWith("Iterator") && ITERATING.contains(call.name);
    boolean givesView =
        isStatic
            ? owner.equals("java/util/Collections") && WRAPPING.matcher(call.name).matches()
            : MAKING_VIEWS.matcher(call.name).matches();
    if (givesElement || givesView) {
      String hook = givesView ? "CallHooks.madeView" : "CallHooks.gaveElement";
      after.op(DUP).add(operands.get(0)).hook(hook, "(Ljava/lang/Object;Ljava/lang/Object;)V");
    }
  }

  /** Shows the hooks each operand that could be shared. Only the first `affected` have `effect`. */
  private static Code announce(Code.Operands operands, int affected, int effect) {
    Code hooks = new Code();
    for (int index = 0; index < operands.count(); index++) {
      Type type = operands.type(index);
      if (type.getSort() >= Type.ARRAY && !type.getInternalName().equals("java/lang/String")) {
        hooks.add(operands.get(index)).push(index < affected ? effect : CallHooks.LOOKS);
        hooks.hook("CallHooks.operand", "(Ljava/lang/Object;I)V");
      }
    }
    return hooks.instructions.size() == 0
        ? hooks
        : operands.around(new Code().hook("CallHooks.begin", "()V").add(hooks));
  }

  /** The receiver, if there is one, and the arguments. */
  private Code.Operands operands(MethodInsnNode call) {
    Stream<Type> receiver = Stream.of(Code.OBJECT).limit(call.getOpcode() == INVOKESTATIC ? 0 : 1);
    Stream<Type> all = Stream.concat(receiver, Stream.of(Type.getArgumentTypes(call.desc)));
    return new Code.Operands(method.maxLocals, all.toArray(Type[]::new));
  }
}
