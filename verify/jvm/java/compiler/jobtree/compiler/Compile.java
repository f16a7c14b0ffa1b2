package jobtree.compiler;

import com.google.gson.Gson;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jetbrains.kotlin.cli.common.ExitCode;
import org.jetbrains.kotlin.cli.common.arguments.K2JVMCompilerArguments;
import org.jetbrains.kotlin.cli.common.messages.CompilerMessageSeverity;
import org.jetbrains.kotlin.cli.common.messages.CompilerMessageSourceLocation;
import org.jetbrains.kotlin.cli.common.messages.MessageCollector;
import org.jetbrains.kotlin.cli.jvm.K2JVMCompiler;
import org.jetbrains.kotlin.cli.jvm.compiler.EnvironmentConfigFiles;
import org.jetbrains.kotlin.cli.jvm.compiler.KotlinCoreEnvironment;
import org.jetbrains.kotlin.com.intellij.openapi.util.Disposer;
import org.jetbrains.kotlin.config.CommonConfigurationKeys;
import org.jetbrains.kotlin.config.CompilerConfiguration;
import org.jetbrains.kotlin.config.Services;
import org.jetbrains.kotlin.psi.KtPsiFactory;

/**
 * `Compile LIBRARIES FOLDER...` compiles the `source.kt` of each folder into that folder, and
 * writes `compiled.json` there. Only the first file pays for the compiler's start.
 */
public final class Compile implements MessageCollector {
  /** Tutorials leave out the annotations that these need. */
  private static final String[] OPT_INS = {
    "kotlinx.coroutines.ExperimentalCoroutinesApi", "kotlin.time.ExperimentalTime"
  };

  private record Complaint(String message, int line, int column) {}

  private record Result(List<String> classes, int lines, boolean isBare, List<Complaint> errors) {}

  private final Snippet snippet;
  private final List<String> sourceLines;
  private final List<Complaint> errors = new ArrayList<>();

  private Compile(String source, KtPsiFactory parser) {
    snippet = Snippet.of(source, parser);
    sourceLines = List.of(source.split("\n", -1));
  }

  /** A file that does not compile is no failure of this process. */
  public static void main(String[] arguments) throws IOException {
    CompilerConfiguration configuration = new CompilerConfiguration();
    configuration.put(
        CommonConfigurationKeys.MESSAGE_COLLECTOR_KEY, MessageCollector.Companion.getNONE());
    KotlinCoreEnvironment environment =
        KotlinCoreEnvironment.createForProduction(
            Disposer.newDisposable(), configuration, EnvironmentConfigFiles.JVM_CONFIG_FILES);
    KtPsiFactory parser = new KtPsiFactory(environment.getProject(), false);
    for (int index = 1; index < arguments.length; index++) {
      Path folder = Path.of(arguments[index]);
      new Compile(Files.readString(folder.resolve("source.kt")), parser).into(folder, arguments[0]);
    }
    System.exit(0);
  }

  private void into(Path folder, String libraries) throws IOException {
    Path file = Files.writeString(folder.resolve("Main.kt"), snippet.text());
    K2JVMCompilerArguments options = new K2JVMCompilerArguments();
    options.setFreeArgs(List.of(file.toString()));
    options.setDestination(folder.toString());
    options.setClasspath(libraries);
    options.setNoStdlib(true);
    options.setNoReflect(true);
    options.setDisableDefaultScriptingPlugin(true);
    options.setOptIn(OPT_INS);
    ExitCode verdict = new K2JVMCompiler().exec(this, Services.EMPTY, options);
    // The cache must not keep this as the file's fault.
    if (verdict != ExitCode.OK && verdict != ExitCode.COMPILATION_ERROR) {
      System.err.println("The compiler itself failed: " + verdict + " " + errors);
      System.exit(1);
    }
    Result result = new Result(classesIn(folder), snippet.lines(), snippet.isBare(), errors);
    Files.writeString(folder.resolve("compiled.json"), new Gson().toJson(result));
  }

  private static List<String> classesIn(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files
          .map(file -> folder.relativize(file).toString())
          .filter(name -> name.endsWith(".class"))
          .map(name -> name.replaceFirst("\\.class$", "").replace(File.separatorChar, '.'))
          .sorted()
          .toList();
    }
  }

  @Override
  public void report(
      CompilerMessageSeverity severity, String message, CompilerMessageSourceLocation at) {
    if (!severity.isError()) {
      return;
    }
    if (at == null || at.getLine() < 1) {
      errors.add(new Complaint(message, 1, 1));
      return;
    }
    int line = snippet.sourceLine(at.getLine());
    // Whatever was added to the user's line stands before its text.
    int added =
        at.getLineContent() == null
            ? 0
            : at.getLineContent().length() - sourceLines.get(line - 1).length();
    errors.add(new Complaint(message, line, Math.max(1, at.getColumn() - Math.max(0, added))));
  }

  @Override
  public boolean hasErrors() {
    return !errors.isEmpty();
  }

  @Override
  public void clear() {
    errors.clear();
  }
}
