import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;

/** The JVM half of `record`: compiles all the programs at once, then runs each in a JVM of its own. */
public class Record {
    static final String HEADING = "// Result, format 1, of kotlinx.coroutines ";

    public static void main(String[] arguments) throws Exception {
        Path work = Path.of(arguments[0]);
        boolean check = arguments[2].equals("--check");
        List<Path> files = new ArrayList<>();
        for (int i = check ? 3 : 2; i < arguments.length; i++) {
            try (var found = Files.walk(Path.of(arguments[i]))) {
                found.filter(path -> path.toString().endsWith(".kt")).sorted().forEach(files::add);
            }
        }
        String classpath = compile(work, files);
        int changed = 0;
        for (int i = 0; i < files.size(); i++) {
            String result = java("-cp", classpath, "Record$Run", "p" + i + ".MainKt");
            String[] parts = Files.readString(files.get(i)).replace("\r\n", "\n").split("(?m)^" + HEADING + ".*\n");
            if (parts.length < 2 || !parts[1].strip().equals(result.strip())) {
                changed++;
                System.out.print(files.get(i) + "\n" + result);
            }
            if (!check) {
                Files.writeString(files.get(i), parts[0].stripTrailing() + "\n\n" + HEADING + arguments[1] + "\n" + result);
            }
        }
        System.out.println(files.size() - changed + " of " + files.size() + " results are as recorded");
        System.exit(check && changed > 0 ? 1 : 0);
    }

    /** Moves program i to package pi, keeping its line numbers, and returns the classpath to run them with. */
    static String compile(Path work, List<Path> files) throws Exception {
        for (int i = 0; i < files.size(); i++) {
            String source = Files.readString(files.get(i)).replaceFirst("^\uFEFF", "");
            String moved = source.replaceFirst("(?m)^package .*", "package p" + i);
            Path folder = Files.createDirectories(work.resolve("sources/" + i + "-" + files.get(i).getFileName()));
            Files.writeString(folder.resolve("Main.kt"), moved.equals(source) ? "package p" + i + "; " + source : moved);
        }
        String library;
        try (var jars = Files.list(work.resolve("library"))) {
            library = jars.map(Path::toString).collect(Collectors.joining(File.pathSeparator));
        }
        java("-Xmx2g", "-cp", work + "/compiler/*", "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-no-stdlib",
            "-no-reflect", "-nowarn", "-cp", library, "-d", work + "/classes", work + "/sources");
        return library + File.pathSeparator + work + "/classes";
    }

    static String java(String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.waitFor() != 0) {
            System.exit(2);
        }
        return output;
    }

    /** Runs one program and prints the lines of its result. */
    static class Run {
        public static void main(String[] arguments) throws Exception {
            PrintStream result = new PrintStream(System.out, true, UTF_8);
            var printed = new ByteArrayOutputStream();
            System.setOut(new PrintStream(printed, true, UTF_8));
            List<Throwable> uncaught = new CopyOnWriteArrayList<>();
            Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> uncaught.add(thrown));
            var entry = Class.forName(arguments[0], false, Run.class.getClassLoader()).getMethod("main", String[].class);
            var exit = new AtomicInteger(3);
            Thread main = new Thread(() -> {
                try {
                    entry.invoke(null, (Object) new String[0]);
                    exit.set(0);
                } catch (InvocationTargetException | IllegalAccessException | ExceptionInInitializerError thrown) {
                    uncaught.add(thrown instanceof InvocationTargetException ? thrown.getCause() : thrown);
                    exit.set(1);
                }
            }, "main");
            main.start();
            main.join(5000);
            printed.toString(UTF_8).lines().forEach(line -> result.print("// stdout: " + quote(line) + "\n"));
            for (Throwable thrown : uncaught) {
                String text = thrown instanceof CancellationException ? "CancellationException" : thrown.toString();
                result.print("// uncaught: " + quote(text) + "\n");
            }
            result.print("// exit: " + exit + "\n");
            Runtime.getRuntime().halt(0);
        }

        static String quote(String text) {
            StringBuilder json = new StringBuilder("\"");
            for (char c : text.toCharArray()) {
                json.append(c == '"' || c == '\\' ? "\\" + c : c < ' ' ? String.format("\\u%04x", (int) c) : c);
            }
            return json + "\"";
        }
    }
}
