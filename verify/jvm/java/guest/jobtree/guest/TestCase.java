package jobtree.guest;

import java.lang.annotation.Annotation;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import jobtree.threads.Unsupported;
import org.junit.Test;
import org.junit.rules.TestRule;
import org.junit.runner.Description;
import org.junit.runners.model.Statement;

/**
 * One test, with its fixtures and JUnit 4's rules. kotlin.test's annotations are aliases of
 * JUnit's.
 */
final class TestCase {
  /** Any other annotation of JUnit's could change what the test does. */
  private static final String KNOWN = "Test|Before(Each)?|After(Each)?|Rule|DisplayName|Tag";

  private final Method test;
  private final Class<?> owner;
  private final List<AccessibleObject> members = new ArrayList<>();

  TestCase(Method test) {
    this.test = test;
    owner = test.getDeclaringClass();
    for (Class<?> type = owner; type != Object.class; type = type.getSuperclass()) {
      Stream<AccessibleObject> own =
          Stream.concat(Stream.of(type.getDeclaredMethods()), Stream.of(type.getDeclaredFields()));
      members.addAll(0, own.sorted(Comparator.comparing(Object::toString)).toList());
    }
    Stream.concat(Stream.of(owner), members.stream())
        .flatMap(element -> Stream.of(element.getAnnotations()))
        .forEach(TestCase::refuseIfUnknown);
  }

  private static void refuseIfUnknown(Annotation annotation) {
    Class<?> type = annotation.annotationType();
    if (type.getName().startsWith("org.junit.") && !type.getSimpleName().matches(KNOWN)) {
      throw Unsupported.stop("`@" + type.getSimpleName() + "` is not supported");
    }
    if (annotation instanceof Test test
        && (test.timeout() != 0 || test.expected() != Test.None.class)) {
      throw Unsupported.stop("`@Test` with `expected` or `timeout` is not supported");
    }
  }

  /** Whether it has an annotation with one of these simple names. */
  static boolean isMarked(AccessibleObject member, String names) {
    return Stream.of(member.getAnnotations())
        .anyMatch(it -> it.annotationType().getSimpleName().matches(names));
  }

  void run() throws Throwable {
    Object instance = Modifier.isStatic(test.getModifiers()) ? null : use(constructor(), null);
    Statement statement =
        new Statement() {
          @Override
          public void evaluate() throws Throwable {
            runBetweenFixtures(instance);
          }
        };
    for (AccessibleObject rule : marked("Rule")) {
      Description description = Description.createTestDescription(owner, test.getName());
      statement = ((TestRule) use(rule, instance)).apply(statement, description);
    }
    statement.evaluate();
  }

  private void runBetweenFixtures(Object instance) throws Throwable {
    try {
      for (AccessibleObject before : marked("Before(Each)?")) {
        use(before, instance);
      }
      use(test, instance);
    } finally {
      for (AccessibleObject after : marked("After(Each)?").reversed()) {
        use(after, instance);
      }
    }
  }

  private List<AccessibleObject> marked(String names) {
    return members.stream().filter(member -> isMarked(member, names)).toList();
  }

  private Constructor<?> constructor() {
    try {
      return owner.getDeclaredConstructor();
    } catch (NoSuchMethodException missing) {
      throw Unsupported.stop("a test class with parameters is not supported");
    }
  }

  private static Object use(AccessibleObject member, Object instance) throws Throwable {
    member.setAccessible(true);
    try {
      return switch (member) {
        case Field field -> field.get(instance);
        case Method method -> method.invoke(instance);
        default -> ((Constructor<?>) member).newInstance();
      };
    } catch (InvocationTargetException wrapper) {
      throw wrapper.getCause();
    }
  }
}
