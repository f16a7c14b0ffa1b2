package jobtree.command;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import jobtree.threads.Execution;
import jobtree.threads.SimulatedThread;

/**
 * The process's standard streams, taken away from the program: one JSON object a line, each way.
 */
final class Channel {
  static final Gson GSON = new GsonBuilder().disableHtmlEscaping().create();

  private final BufferedReader requests =
      new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));

  private final PrintStream replies = new PrintStream(System.out, false, StandardCharsets.UTF_8);

  /** Whether the program's output is passed on as it comes. */
  boolean echoes;

  Channel() {
    System.setIn(InputStream.nullInputStream());
    System.setOut(new PrintStream(new ProgramStream(false), true, StandardCharsets.UTF_8));
    System.setErr(new PrintStream(new ProgramStream(true), true, StandardCharsets.UTF_8));
  }

  /** Null at the end of the input. */
  <T> T receive(Class<T> type) throws IOException {
    return GSON.fromJson(requests.readLine(), type);
  }

  void send(String kind, Object value) {
    Execution.mute();
    replies.println(GSON.toJson(Map.of(kind, value)));
    replies.flush();
    Execution.unmute();
  }

  /** The stream's lock is held here, so a print becomes a step only once its call has returned. */
  private final class ProgramStream extends OutputStream {
    private final boolean isError;

    ProgramStream(boolean isError) {
      this.isError = isError;
    }

    @Override
    public void write(int value) {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
      Execution execution = Execution.active();
      if (isError && (echoes || execution == null)) {
        String text = new String(bytes, offset, length, StandardCharsets.UTF_8);
        send("stderr", Execution.withoutAddresses(text));
      } else if (!isError && execution != null) {
        SimulatedThread thread = execution.running();
        if (thread.unprinted == null) {
          thread.unprinted = new ByteArrayOutputStream(length);
        }
        thread.unprinted.write(bytes, offset, length);
      }
    }
  }
}
