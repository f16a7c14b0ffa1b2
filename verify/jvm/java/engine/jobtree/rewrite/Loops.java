package jobtree.rewrite;

import static org.objectweb.asm.Opcodes.ATHROW;
import static org.objectweb.asm.Opcodes.GOTO;
import static org.objectweb.asm.Opcodes.ISTORE;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Finds the loops of a method, and marks those that {@link jobtree.threads.BusyLoops} watches. */
final class Loops {
  private static int loopsMarked;

  private final MethodNode method;
  private final AbstractInsnNode[] code;
  private final List<List<Integer>> successors = new ArrayList<>();
  private final List<List<Integer>> predecessors = new ArrayList<>();

  private Loops(MethodNode method) {
    this.method = method;
    code = method.instructions.toArray();
  }

  /** Puts hooks at the top of each loop. It must see the method before any other rewriting. */
  static void mark(MethodNode method, Role role) {
    new Loops(method).mark(role);
  }

  private void mark(Role role) {
    Map<Integer, List<Integer>> jumpsBack = jumpsBack();
    if (jumpsBack.isEmpty()) {
      return;
    }
    link();
    Map<Integer, Boolean> carriesState = new TreeMap<>();
    jumpsBack.forEach((top, jumps) -> carriesState.put(top, carriesState(top, jumps)));
    boolean mayWait = carriesState.containsValue(false);
    carriesState.forEach(
        (top, carries) -> {
          Code hooks = new Code();
          if (role == Role.PROGRAM) {
            hooks.hook("MemoryHooks.compute", "()V");
          }
          if (!carries) {
            hooks
                .push(role == Role.PROGRAM ? ++loopsMarked : - ++loopsMarked)
                .hook("MemoryHooks.mayWait", "(I)V");
          } else if (mayWait) {
            // It may hold a marked loop, whose variables it changes.
            hooks.markActed();
          }
          method.instructions.insert(frameAt(top), hooks.instructions);
        });
    if (mayWait) {
      // Another call of this method is no further round of the same loop.
      method.instructions.insert(new Code().leaveLoop(role).instructions);
      Code.beforeEachReturn(method, () -> new Code().leaveLoop(role));
    }
  }

  /** The jumps back, by their target. */
  private Map<Integer, List<Integer>> jumpsBack() {
    Map<Integer, List<Integer>> jumps = new TreeMap<>();
    for (int at = 0; at < code.length; at++) {
      for (LabelNode target : targets(code[at])) {
        if (index(target) <= at) {
          jumps.computeIfAbsent(index(target), top -> new ArrayList<>()).add(at);
        }
      }
    }
    return jumps;
  }

  private void link() {
    for (int at = 0; at < code.length; at++) {
      successors.add(new ArrayList<>());
      predecessors.add(new ArrayList<>());
    }
    for (int at = 0; at < code.length; at++) {
      for (LabelNode target : targets(code[at])) {
        link(at, index(target));
      }
      if (at + 1 < code.length && fallsThrough(code[at])) {
        link(at, at + 1);
      }
    }
    for (TryCatchBlockNode block : method.tryCatchBlocks) {
      for (int at = index(block.start); at < index(block.end); at++) {
        link(at, index(block.handler));
      }
    }
  }

  private void link(int from, int to) {
    successors.get(from).add(to);
    predecessors.get(to).add(from);
  }

  /** Whether one round can leave a value in a variable, or on the stack, for the next. */
  private boolean carriesState(int top, List<Integer> jumpsBack) {
    if (!(frameAt(top) instanceof FrameNode frame && frame.stack.isEmpty())) {
      return true;
    }
    BitSet body = reach(jumpsBack, predecessors, at -> at != top);
    return body.stream()
        .map(at -> assigned(code[at]))
        .filter(variable -> variable >= 0)
        .distinct()
        .anyMatch(variable -> isLive(variable, top));
  }

  private boolean isLive(int variable, int top) {
    BitSet reached = reach(List.of(top), successors, at -> assigned(code[at]) != variable);
    return reached.stream().anyMatch(at -> read(code[at]) == variable);
  }

  private static BitSet reach(
      List<Integer> starts, List<List<Integer>> edges, IntPredicate goesOn) {
    BitSet reached = new BitSet();
    for (Deque<Integer> open = new ArrayDeque<>(starts); !open.isEmpty(); ) {
      int at = open.pop();
      if (!reached.get(at) && goesOn.test(at)) {
        open.addAll(edges.get(at));
      }
      reached.set(at);
    }
    return reached;
  }

  private static int assigned(AbstractInsnNode instruction) {
    return switch (instruction) {
      case VarInsnNode use when use.getOpcode() >= ISTORE -> use.var;
      case IincInsnNode increment -> increment.var;
      default -> -1;
    };
  }

  private static int read(AbstractInsnNode instruction) {
    return switch (instruction) {
      case VarInsnNode use when use.getOpcode() < ISTORE -> use.var;
      case IincInsnNode increment -> increment.var;
      default -> -1;
    };
  }

  private static List<LabelNode> targets(AbstractInsnNode instruction) {
    return switch (instruction) {
      case JumpInsnNode jump -> List.of(jump.label);
      case TableSwitchInsnNode table -> with(table.labels, table.dflt);
      case LookupSwitchInsnNode lookup -> with(lookup.labels, lookup.dflt);
      default -> List.of();
    };
  }

  private static List<LabelNode> with(List<LabelNode> labels, LabelNode last) {
    List<LabelNode> all = new ArrayList<>(labels);
    all.add(last);
    return all;
  }

  private static boolean fallsThrough(AbstractInsnNode instruction) {
    boolean isSwitch =
        instruction instanceof TableSwitchInsnNode || instruction instanceof LookupSwitchInsnNode;
    int opcode = instruction.getOpcode();
    return !isSwitch && opcode != GOTO && opcode != ATHROW && !Code.isReturn(instruction);
  }

  /** The frame of a jump's target. In a class too old to have frames, its label or line. */
  private AbstractInsnNode frameAt(int label) {
    return Code.firstReal(code[label]).getPrevious();
  }

  private int index(LabelNode label) {
    return method.instructions.indexOf(label);
  }
}
