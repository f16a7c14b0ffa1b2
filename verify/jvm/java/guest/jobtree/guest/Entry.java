package jobtree.guest;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import jobtree.command.Compiled;
import jobtree.command.Program;
import jobtree.threads.Execution;
import jobtree.threads.Unsupported;

/** Starts a compiled file at its `main`, its test or its bare statements. */
public final class Entry implements Program {
  private interface Body {
    void run() throws Throwable;
  }

  private final Compiled compiled;
  private final Body body;
  private final boolean isTest;
  private Story story;

  /** Finds where the file starts. */
  public Entry(Compiled compiled) throws ReflectiveOperationException {
    this.compiled = compiled;
    List<Method> methods = new ArrayList<>();
    for (String name : compiled.classes()) {
      methods.addAll(
          List.of(Class.forName(name, false, Entry.class.getClassLoader()).getDeclaredMethods()));
    }
    methods.sort(Comparator.comparing(Method::toString));
    Method main = methods.stream().filter(Entry::isMain).findFirst().orElse(null);
    isTest = main == null;
    body = isTest ? test(methods) : main(main);
  }

  private static boolean isMain(Method method) {
    return method.getName().equals("main")
        && Modifier.isStatic(method.getModifiers())
        && List.of(method.getParameterTypes()).equals(List.of(String[].class));
  }

  private static Body main(Method main) throws IllegalAccessException {
    main.setAccessible(true);
    MethodHandle handle = MethodHandles.lookup().unreflect(main);
    return () -> handle.invoke(new String[0]);
  }

  private static Body test(List<Method> methods) {
    List<Method> tests = methods.stream().filter(it -> TestCase.isMarked(it, "Test")).toList();
    if (tests.size() != 1) {
      throw Unsupported.stop(
          tests.isEmpty()
              ? "nothing to run: there is no `fun main`, `@Test` method or statement"
              : "a second `@Test` is not supported: keep only the one to run");
    }
    return new TestCase(tests.getFirst())::run;
  }

  @Override
  public void run() {
    Execution execution = Execution.active();
    StoryHooks.listen(story);
    boolean hasReturned = execution.threads.runReporting(() -> Entry.<Error>call(body));
    if (compiled.isBare() && hasReturned) {
      execution.awaitIdle(true);
    }
    // A test runner ends the JVM itself.
    if (!isTest) {
      execution.threads.awaitNonDaemons();
    }
    execution.exit(hasReturned ? 0 : 1);
  }

  /** Kotlin has no checked exceptions, so whatever the body throws must pass as it is. */
  @SuppressWarnings("unchecked")
  private static <T extends Throwable> void call(Body body) throws T {
    try {
      body.run();
    } catch (Throwable thrown) {
      throw (T) thrown;
    }
  }

  @Override
  public Narrator narrateNextRun(boolean isInFull) {
    Story told = new Story(new Frames(compiled), isInFull);
    story = told;
    return execution -> {
      story = null;
      StoryHooks.listen(null);
      return told.finish(execution);
    };
  }
}
