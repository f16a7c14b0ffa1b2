package jobtree.hooks;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import jdk.internal.misc.Unsafe;

/**
 * Each execution makes the constants of the program's enums anew, which the JDK does not expect.
 */
public final class Enums {
  private static final Unsafe UNSAFE = Unsafe.getUnsafe();

  /** Where a constant keeps its hash code. Its `hashCode` is final. */
  private static final long HASH = UNSAFE.objectFieldOffset(Enum.class, "hash");

  /** The fields of a class in which the JDK keeps its constants, for `valueOf` and `EnumSet`. */
  private static final List<String> CACHES = List.of("enumConstants", "enumConstantDirectory");

  private static final Set<Class<?>> KNOWN = new HashSet<>();

  private Enums() {}

  /** The end of a constant's constructor. */
  public static void made(Enum<?> constant) {
    UNSAFE.putInt(constant, HASH, constant.ordinal() + 1);
    Class<?> type = constant.getDeclaringClass();
    if (KNOWN.add(type)) {
      CACHES.forEach(cache -> Snapshot.addNull(type, UNSAFE.objectFieldOffset(Class.class, cache)));
    }
  }
}
