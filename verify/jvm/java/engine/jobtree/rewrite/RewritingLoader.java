package jobtree.rewrite;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import jobtree.threads.Execution;
import jobtree.threads.Unsupported;

/** Loads a program and its libraries, rewritten. */
public final class RewritingLoader extends URLClassLoader {
  /** jobtree's own classes that use the library. They load as they are. */
  private static final String GUEST = "jobtree/guest/";

  private final Optional<Path> program;
  private final Hierarchy hierarchy = new Hierarchy(this::find);
  private final Rewriter rewriter;

  /** A loader for these jars and folders, in which nothing is a user's program. */
  public RewritingLoader(List<Path> libraries) {
    this(libraries, Optional.empty(), line -> line);
  }

  /**
   * A loader for a folder of the user's classes too.
   *
   * @param sourceLine gives the user's line for one in those classes, or 0 for inlined code
   */
  public RewritingLoader(
      List<Path> libraries, Optional<Path> program, IntUnaryOperator sourceLine) {
    super(
        libraries.stream().map(RewritingLoader::url).toArray(URL[]::new), getPlatformClassLoader());
    this.program = program;
    rewriter = new Rewriter(hierarchy, sourceLine);
  }

  private static URL url(Path path) {
    try {
      return path.toUri().toURL();
    } catch (MalformedURLException impossible) {
      throw new AssertionError(impossible);
    }
  }

  /** Whether the class with this binary name is the user's. */
  public synchronized boolean isOfProgram(String name) {
    return hierarchy
        .outline(name.replace('.', '/'))
        .filter(it -> it.role() == Role.PROGRAM)
        .isPresent();
  }

  /** kotlin.test keeps its own messages, though JUnit is here for its annotations. */
  @Override
  public Enumeration<URL> findResources(String name) throws IOException {
    return name.endsWith("/kotlin.test.AsserterContributor")
        ? Collections.emptyEnumeration()
        : super.findResources(name);
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    // Only the first execution loads a class, so that must take no steps.
    Execution.mute();
    try {
      return super.loadClass(name, resolve);
    } finally {
      Execution.unmute();
    }
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    String path = name.replace('.', '/');
    Hierarchy.ClassFile file = find(path).orElseThrow(() -> new ClassNotFoundException(name));
    try {
      byte[] bytes = path.startsWith(GUEST) ? file.bytes() : rewriter.rewrite(file);
      return defineClass(name, bytes, 0, bytes.length);
    } catch (RuntimeException cause) {
      throw Unsupported.stop(
          "jobtree cannot rewrite the class " + name + ": " + cause.getMessage());
    }
  }

  private Optional<Hierarchy.ClassFile> find(String name) {
    if (name.startsWith("java/") || name.startsWith("[")) {
      return Optional.empty();
    }
    try {
      Optional<Path> own = program.map(it -> it.resolve(name + ".class")).filter(Files::exists);
      if (own.isPresent()) {
        return Optional.of(new Hierarchy.ClassFile(Files.readAllBytes(own.get()), Role.PROGRAM));
      }
      URL resource = findResource(name + ".class");
      if (resource == null) {
        return Optional.empty();
      }
      try (InputStream stream = resource.openStream()) {
        Role role = name.startsWith("kotlin/") ? Role.STANDARD_LIBRARY : Role.LIBRARY;
        return Optional.of(new Hierarchy.ClassFile(stream.readAllBytes(), role));
      }
    } catch (IOException cause) {
      throw new UncheckedIOException(cause);
    }
  }
}
