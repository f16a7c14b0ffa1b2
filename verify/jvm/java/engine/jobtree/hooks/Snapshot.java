package jobtree.hooks;

import java.lang.ref.Reference;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import jdk.internal.misc.Unsafe;
import jobtree.threads.Execution;

/**
 * The static state of the libraries, as it was when each class had been initialised. Each execution
 * starts from it, since loading the classes anew would take a thousand times as long.
 */
public final class Snapshot {
  private static final Unsafe UNSAFE = Unsafe.getUnsafe();

  private record Pointer(Object base, long offset, Object value) {}

  private record Octet(Object base, long offset, byte value) {}

  private static final List<Pointer> POINTERS = new ArrayList<>();
  private static final List<Octet> OCTETS = new ArrayList<>();
  private static final Set<Object> SEEN = Collections.newSetFromMap(new IdentityHashMap<>());

  private Snapshot() {}

  /** The start of a library's static initialiser, which takes no steps. */
  public static void beginInitialiser() {
    Execution.mute();
  }

  /** Its end. */
  public static void endInitialiser(Class<?> type) {
    try {
      addStatics(type);
    } finally {
      Execution.unmute();
    }
  }

  /** Adds the static fields of a class, and what they reach. */
  public static void addStatics(Class<?> type) {
    for (Field field : type.getDeclaredFields()) {
      if (Modifier.isStatic(field.getModifiers())) {
        addField(field, UNSAFE.staticFieldBase(field), UNSAFE.staticFieldOffset(field));
      }
    }
  }

  /** Adds a field that is to be null as each execution begins. */
  static void addNull(Object base, long offset) {
    POINTERS.add(new Pointer(base, offset, null));
  }

  /** Puts back each value that has changed. */
  public static void restore() {
    for (Pointer pointer : POINTERS) {
      if (UNSAFE.getReference(pointer.base(), pointer.offset()) != pointer.value()) {
        UNSAFE.putReference(pointer.base(), pointer.offset(), pointer.value());
      }
    }
    for (Octet octet : OCTETS) {
      UNSAFE.putByte(octet.base(), octet.offset(), octet.value());
    }
  }

  private static void addField(Field field, Object base, long offset) {
    boolean canChange = !Modifier.isFinal(field.getModifiers());
    if (!field.getType().isPrimitive()) {
      addPointer(base, offset, canChange);
    } else if (canChange) {
      int size = UNSAFE.arrayIndexScale(field.getType().arrayType());
      for (long at = offset; at < offset + size; at++) {
        OCTETS.add(new Octet(base, at, UNSAFE.getByte(base, at)));
      }
    }
  }

  private static void addPointer(Object base, long offset, boolean canChange) {
    Object value = UNSAFE.getReference(base, offset);
    if (canChange) {
      POINTERS.add(new Pointer(base, offset, value));
    }
    if (value != null && holdsState(value) && SEEN.add(value)) {
      addObject(value);
    }
  }

  private static void addObject(Object object) {
    if (object instanceof Object[] array) {
      for (long index = 0; index < array.length; index++) {
        long offset = Unsafe.ARRAY_OBJECT_BASE_OFFSET + index * Unsafe.ARRAY_OBJECT_INDEX_SCALE;
        addPointer(array, offset, true);
      }
      return;
    }
    for (Class<?> type = object.getClass(); type != null; type = type.getSuperclass()) {
      if (type.getClassLoader() == null && !type.getName().startsWith("java.util.")) {
        return;
      }
      for (Field field : type.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers())) {
          addField(field, object, UNSAFE.objectFieldOffset(field));
        }
      }
    }
  }

  /** Of the JDK's objects only containers count. The rest are constant, or belong to the JVM. */
  private static boolean holdsState(Object value) {
    if (value instanceof Reference
        || value instanceof WeakHashMap
        || value instanceof ClassLoader) {
      return false;
    }
    return value.getClass().getClassLoader() != null
        || value instanceof Object[]
        || value instanceof Collection
        || value instanceof Map
        || value instanceof Map.Entry
        || value.getClass().getPackageName().equals("java.util.concurrent.atomic");
  }
}
